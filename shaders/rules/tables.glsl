// Up to four tables that are read at the same place lie together, so that one fetch brings an entry
// of each. Such a bundle is (its first entry, rows, columns).
uniform samplerBuffer tables;

// For indices that are known to lie within the table.
vec4 entries_within(ivec3 bundle, int row, int column) {
    return texelFetch(tables, bundle.x + row * bundle.z + column);
}

// As in numpy, index -1 is the last.
int from_start(int index, int side) {
    return index + (side & (index >> 31));
}

vec4 entries(ivec3 bundle, int row, int column) {
    uvec2 index = uvec2(from_start(row, bundle.y), from_start(column, bundle.z));
    if (any(greaterThanEqual(index, uvec2(bundle.yz)))) return vec4(NOT_A_NUMBER);
    return entries_within(bundle, int(index.x), int(index.y));
}
