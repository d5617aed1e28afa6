// The body of a map: the cell of an element that lies in `bin`, where each segment between `bounds` has so many `bins`.
var passed = 0u;
for (var step = 1u << firstLeadingBit(bounds_len()); step > 0u; step >>= 1u) {
    if passed + step <= bounds_len() && bounds_load(passed + step - 1u) <= index.lo { passed += step; }
}
return select(0xffffffffu, (passed - 1u) * bins + bin, bin < bins && passed > 0u && passed < bounds_len());
