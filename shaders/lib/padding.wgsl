// A place in an array that has a gap after every 32, which spreads strides of a power of two over the memory banks.
// Its number comes in two parts that share no bit, of which the second is a constant in unrolled code.
fn padded(own: u32, step: u32) -> u32 { return (own + own / 32u) + (step + step / 32u); }
