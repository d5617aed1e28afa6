// What a sort moves: keys, and with each a word as its value. A kernel has a `Pairs` among its parameters,
// as `pairs`.

// Whether the values are read. Otherwise each is its key's tag.
const READS_VALUES: bool = true;
const WRITES_VALUES: bool = true;
const WRITES_KEYS: bool = true;

// Tables, as `address_in` takes them.
struct Pairs {
    given_values: vec3<u32>,
    sorted_keys: vec3<u32>,
    sorted_values: vec3<u32>,
    // 1 if each value is written as 64 bits.
    widens: u32,
}

fn value_at(line: Line, tag: u32) -> u32 {
    if READS_VALUES {
        return load_value(address_in(wycl_params.pairs.given_values, line, min(tag, wycl_params.lines.len - 1u)));
    } else {
        return tag;
    }
}

fn write_key(line: Line, place: u32, bits: Bits) { store_key(address_in(wycl_params.pairs.sorted_keys, line, place), bits); }

fn write_value(line: Line, place: u32, value: u32) {
    let address = address_in(wycl_params.pairs.sorted_values, line, place);
    store_value(address, value);
    if wycl_params.pairs.widens != 0u { store_value(address + 4u, 0u); }
}
