"""Makes things to compare: coded and interpolated light fields, and the demo."""
