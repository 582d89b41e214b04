[kernel]
prelude = types.h
defines = FLOAT_TYPE=float, FLOAT_TYPEV2=vec2

[params]
* = 0
