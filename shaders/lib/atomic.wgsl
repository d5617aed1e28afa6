// What the atomic accessors of all types share. An index past the end changes nothing, and reads zero.

fn len() -> u32 { return placement().z; }
fn place(index: u32) -> u32 { return (placement().x + index * placement().y) >> 2u; }

fn load_word(index: u32) -> Word {
    if index >= len() { return Word(); }
    return atomicLoad(&words[place(index)]);
}

fn store_word(index: u32, value: Word) {
    if index < len() { atomicStore(&words[place(index)], value); }
}

fn exchange_word(index: u32, value: Word) -> Word {
    if index >= len() { return Word(); }
    return atomicExchange(&words[place(index)], value);
}

// Returns the word as it was. WGSL's own may fail though the word is as expected, so this tries again.
fn compare_exchange_word(index: u32, expected: Word, desired: Word) -> Word {
    var old = Word();
    var is_done = index >= len();
    while !is_done {
        let attempt = atomicCompareExchangeWeak(&words[place(index)], expected, desired);
        old = attempt.old_value;
        is_done = attempt.exchanged || old != expected;
    }
    return old;
}
