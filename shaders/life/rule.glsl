// The rule of a Life-like automaton, worked out for 128 cells at once with one bit for each.
#ifndef BIRTH
#define BIRTH 8      // bit n: a dead cell with n live neighbors is born
#define SURVIVAL 12  // bit n: a live one stays
#endif

struct Sum { uvec4 ones, twos; };
struct Row { uvec4 cells; Sum across; };  // across: each cell plus the two beside it

Sum added(uvec4 a, uvec4 b, uvec4 c) {
    return Sum(a ^ b ^ c, (a & b) | ((a ^ b) & c));
}

uvec4 pick(uvec4 bits, uvec4 where_clear, uvec4 where_set) {
    return (where_clear & ~bits) | (where_set & bits);
}

// What becomes of cells if there are `total` live ones in their 3 x 3 squares.
uvec4 fate(uvec4 cells, int total) {
    return pick(cells, uvec4(-(BIRTH >> total & 1)), uvec4(-(SURVIVAL << 1 >> total & 1)));
}

// The same for any of the four totals from `least` on.
uvec4 fate(uvec4 cells, int least, Sum more) {
    return pick(
        more.twos,
        pick(more.ones, fate(cells, least), fate(cells, least + 1)),
        pick(more.ones, fate(cells, least + 2), fate(cells, least + 3)));
}

// The rule is constant, so the compiler folds most of these choices away.
uvec4 outcome(Row above, Row middle, Row below) {
    Sum low = added(above.across.ones, middle.across.ones, below.across.ones);
    Sum high = added(above.across.twos, middle.across.twos, below.across.twos);
    Sum rest = Sum(low.ones, low.twos ^ high.ones);
    uvec4 carry = low.twos & high.ones, fours = high.twos ^ carry, eights = high.twos & carry;
    uvec4 under_eight = pick(fours, fate(middle.cells, 0, rest), fate(middle.cells, 4, rest));
    return pick(eights, under_eight, fate(middle.cells, 8, rest));
}
