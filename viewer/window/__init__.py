"""The viewer's window. Its thread handles only widgets; everything else is in `workers`."""
