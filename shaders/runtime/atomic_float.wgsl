// The functions of a user's atomic accessor on f32, which it holds as bits. Those that change an element
// return its old value.
//
// Uses: lib/atomic, stubs/atomic

fn bits(value: f32) -> u32 { return wycl_private_f32_bits(value); }

fn load(index: u32) -> f32 { return wycl_f32_from_bits(load_word(index)); }
fn store(index: u32, value: f32) { store_word(index, bits(value)); }
fn exchange(index: u32, value: f32) -> f32 { return wycl_f32_from_bits(exchange_word(index, bits(value))); }

fn compare_exchange(index: u32, expected: f32, desired: f32) -> f32 {
    return wycl_f32_from_bits(compare_exchange_word(index, bits(expected), bits(desired)));
}

const ADD = 0u;
const MIN = 1u;
const MAX = 2u;

// As for `Min` and `Max`, NaN wins, and -0 lies below +0.
fn score(word: u32, operation: u32) -> u32 {
    let rank = word ^ ((0u - (word >> 31u)) | 0x80000000u);
    return select(select(rank, ~rank, operation == MIN), 0xffffffffu, (word & 0x7fffffffu) > 0x7f800000u);
}

fn update(index: u32, value: f32, operation: u32) -> f32 {
    var old = load_word(index);
    var is_done = index >= len();
    while !is_done {
        var desired = bits(wycl_f32_from_bits(old) + value);
        if operation != ADD { desired = select(old, bits(value), score(bits(value), operation) > score(old, operation)); }
        is_done = desired == old;
        if !is_done {
            let attempt = atomicCompareExchangeWeak(&words[place(index)], old, desired);
            old = attempt.old_value;
            is_done = attempt.exchanged;
        }
    }
    return wycl_f32_from_bits(old);
}

fn fetch_add(index: u32, value: f32) -> f32 { return update(index, value, ADD); }
fn fetch_sub(index: u32, value: f32) -> f32 { return update(index, -value, ADD); }
fn fetch_min(index: u32, value: f32) -> f32 { return update(index, value, MIN); }
fn fetch_max(index: u32, value: f32) -> f32 { return update(index, value, MAX); }
