// The functions of a user's atomic accessor on u32 or i32. Those that change an element return its old value.
//
// Uses: lib/atomic, stubs/atomic

fn load(index: u32) -> Word { return load_word(index); }
fn store(index: u32, value: Word) { store_word(index, value); }
fn exchange(index: u32, value: Word) -> Word { return exchange_word(index, value); }
fn compare_exchange(index: u32, expected: Word, desired: Word) -> Word { return compare_exchange_word(index, expected, desired); }

fn fetch_add(index: u32, value: Word) -> Word {
    if index >= len() { return Word(); }
    return atomicAdd(&words[place(index)], value);
}

fn fetch_sub(index: u32, value: Word) -> Word {
    if index >= len() { return Word(); }
    return atomicSub(&words[place(index)], value);
}

fn fetch_min(index: u32, value: Word) -> Word {
    if index >= len() { return Word(); }
    return atomicMin(&words[place(index)], value);
}

fn fetch_max(index: u32, value: Word) -> Word {
    if index >= len() { return Word(); }
    return atomicMax(&words[place(index)], value);
}

fn fetch_and(index: u32, value: Word) -> Word {
    if index >= len() { return Word(); }
    return atomicAnd(&words[place(index)], value);
}

fn fetch_or(index: u32, value: Word) -> Word {
    if index >= len() { return Word(); }
    return atomicOr(&words[place(index)], value);
}

fn fetch_xor(index: u32, value: Word) -> Word {
    if index >= len() { return Word(); }
    return atomicXor(&words[place(index)], value);
}
