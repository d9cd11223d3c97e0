"""Light fields, in the layouts that codecs, cameras and data sets give them."""
