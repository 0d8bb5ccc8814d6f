"""Gray-Scott and a slime mold in Taichi: `python _taichi_cells.py cpu|vulkan START.npz`.

For each number that it reads, it takes that many steps and prints the cells' mean square.
"""

import sys

import numpy as np
import taichi as ti

ti.init(arch=getattr(ti, sys.argv[1]), cpu_max_num_threads=2, enable_fallback=False)
start = np.load(sys.argv[2])
IS_SLIME, SIDE = "particles" in start, 1024  # a power of two, so that & wraps around
cells, new_cells = (ti.Vector.field(1 if IS_SLIME else 2, ti.f32, (SIDE, SIDE)) for _ in range(2))
cells.from_numpy(start["cells"])
particles = ti.Vector.field(3, ti.f32, len(start["particles"]) if IS_SLIME else 1)  # x, y, heading
if IS_SLIME:
    particles.from_numpy(start["particles"])


@ti.func
def at(field: ti.template(), row, column):
    return field[row & (SIDE - 1), column & (SIDE - 1)]


@ti.kernel
def react(old: ti.template(), new: ti.template()):
    for i, j in old:
        own = old[i, j]
        around = at(old, i - 1, j) + at(old, i + 1, j) + at(old, i, j - 1) + at(old, i, j + 1)
        reaction = own.x * own.y * own.y
        gain = ti.Vector([0.04 * (1 - own.x) - reaction, reaction - 0.1 * own.y])
        new[i, j] = own + ti.Vector([0.2097, 0.1049]) * (around - 4 * own) + gain


@ti.func
def toward(angle):
    return ti.Vector([ti.cos(angle), ti.sin(angle)])


@ti.func
def scent(old: ti.template(), place):
    return at(old, ti.floor(place.y, ti.i32), ti.floor(place.x, ti.i32)).x


@ti.kernel
def creep(old: ti.template(), new: ti.template()):
    for n in particles:
        me = particles[n]
        left = scent(old, me.xy + 9 * toward(me.z - 0.4))
        ahead = scent(old, me.xy + 9 * toward(me.z))
        right = scent(old, me.xy + 9 * toward(me.z + 0.4))
        heading = me.z + ti.select(ahead > max(left, right), 0, 0.8 * ti.math.sign(right - left))
        position = (me.xy + toward(heading)) % SIDE
        particles[n] = ti.Vector([position.x, position.y, heading])
    for n in particles:
        old[int(particles[n].y) & (SIDE - 1), int(particles[n].x) & (SIDE - 1)].x += 5
    for i, j in old:
        total = ti.Vector([0.0])
        for down, across in ti.static(ti.ndrange((-1, 2), (-1, 2))):
            total += at(old, i + down, j + across)
        new[i, j] = 0.1 * total


for line in sys.stdin:
    for _ in range(int(line)):
        (creep if IS_SLIME else react)(cells, new_cells)
        cells, new_cells = new_cells, cells
    ti.sync()
    print("done", np.square(cells.to_numpy()).mean() if int(line) == 1 else 0, flush=True)
