#version 330
// The share of a pixel that live cells cover: crisp from near, their exact average from far.
#include "render/palette.glsl"

uniform usampler2D board;
uniform ivec2 board_size;
uniform bool trail;

in vec2 place;
out vec4 light;

const float LIVE_SHADE = 0.8, TRAIL_SHADE = 0.2;  // places on the palette
const int MOST_ROWS = 32;  // and 32 columns: from farther off, a pixel samples its middle

uint ones(uint bits) {
    bits -= (bits >> 1) & 0x55555555u;
    bits = (bits & 0x33333333u) + ((bits >> 2) & 0x33333333u);
    return (((bits + (bits >> 4)) & 0x0F0F0F0Fu) * 0x01010101u) >> 24;
}

// The 32 cells of a row from column x on.
uint cells_from(int x, int row) {
    uint shift = uint(x & 31);
    uint here = texelFetch(board, ivec2(x >> 5, row), 0).x;
    uint next = texelFetch(board, ivec2(min((x >> 5) + 1, (board_size.x - 1) >> 5), row), 0).x;
    return (here >> shift) | ((next << 1) << (31u - shift));
}

void main() {
    // The pixel's box, counted from the cell in its middle so that large boards lose no precision.
    vec2 reach = clamp(0.5 * fwidth(place), 1e-3, 0.5 * float(MOST_ROWS - 1));
    ivec2 cell = ivec2(floor(place));
    vec2 low = max(fract(place) - reach, vec2(-cell));
    vec2 high = min(fract(place) + reach, vec2(board_size - cell));
    if (any(greaterThanEqual(low, high))) discard;
    ivec2 first = ivec2(floor(low)), last = ivec2(ceil(high)) - 1;
    uint span = uint(last.x - first.x);

    float covered = 0.0;
    for (int row = first.y; row <= last.y; row++) {
        uint bits = cells_from(cell.x + first.x, cell.y + row) & (0xFFFFFFFFu >> (31u - span));
        float width = float(ones(bits)) - float(bits & 1u) * (low.x - float(first.x))
            - float(bits >> span) * (float(last.x + 1) - high.x);
        covered += width * (min(high.y, float(row + 1)) - max(low.y, float(row)));
    }
    vec3 color = palette_color(trail ? TRAIL_SHADE : LIVE_SHADE);
    light = vec4(color, 1.0) * gain * covered / (4.0 * reach.x * reach.y);
}
