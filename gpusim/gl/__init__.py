"""The one layer that talks to OpenGL: devices, shader source, programs and buffers."""
