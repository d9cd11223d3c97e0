"""The demo's scene, and the small renderer that draws it.

The scene stands on a stage with x right, y away and z up, whose counter top is z = 0.
One unit is about 11 cm, and colours are linear unless they are written in hexadecimal.
"""
