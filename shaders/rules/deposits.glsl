// A cell's totals over the particles on it. They are integers, so no order of atomics changes them,
// and a word of 0 stands for no particle.

uniform usamplerBuffer deposits_by_unit;

int deposit_place(int slot) {
    return (world_index() * HERE_SLOTS + slot) * (CELL_COUNT / UNIT_CELLS) + unit_number(unit);
}

uint deposited(int nth, int slot) { return PART(UNIT(texelFetch(deposits_by_unit, deposit_place(slot))), nth); }

// Floats as integers in the same order. It is its own inverse.
int in_order(int bits) { return bits ^ ((bits >> 31) & MOST_INT); }

int deposited_int_sum(int nth, int slot) { return int(deposited(nth, slot)); }
int deposited_int_max(int nth, int slot) { return int(deposited(nth, slot) ^ 0x80000000u); }
int deposited_int_min(int nth, int slot) { return ~deposited_int_max(nth, slot); }

float deposited_float_max(int nth, int slot) {
    return intBitsToFloat(in_order(max(deposited_int_max(nth, slot), in_order(floatBitsToInt(LEAST_FLOAT)))));
}

float deposited_float_min(int nth, int slot) { return -deposited_float_max(nth, slot); }

// A sum of floats counts whole units, of which its largest term has from 2^29 to 2^30.
float unit_for(float largest) {
    return intBitsToFloat(max((floatBitsToInt(largest) & 0x7F800000) - (29 << 23), 1 << 23));
}

float deposited_float_sum(int nth, int slot, int largest_slot) {
    float largest = deposited_float_max(nth, largest_slot);
    int low = int(deposited(nth, slot)), high = int(deposited(nth, slot + 1));
    precise float sum = (4294967296.0 * float(high - (low >> 31)) + float(low)) * unit_for(largest);
    return signbit(largest) ? 0.0 : is_within_range(largest) ? sum : NOT_A_NUMBER;
}

#if VISITING
layout(std430) buffer Deposits { uint deposits[]; };

void deposit_sum(int slot, int term) {
    if (term != 0) atomicAdd(deposits[deposit_place(slot)], uint(term));
}

void deposit_sum(int slot, vec2 term_and_largest) {
    int term = int(roundEven(quotient(term_and_largest.x, unit_for(term_and_largest.y))));
    if (term == 0) return;
    int carry = (term >> 31) + int(atomicAdd(deposits[deposit_place(slot)], uint(term)) > ~uint(term));
    if (carry != 0) atomicAdd(deposits[deposit_place(slot + 1)], uint(carry));
}

void deposit_max(int slot, int term) { atomicMax(deposits[deposit_place(slot)], uint(term) ^ 0x80000000u); }
void deposit_min(int slot, int term) { deposit_max(slot, ~term); }
void deposit_max(int slot, float term) { deposit_max(slot, in_order(floatBitsToInt(term))); }
void deposit_min(int slot, float term) { deposit_max(slot, -term); }
#endif
