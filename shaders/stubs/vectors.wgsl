// How a scan writes 16 bytes at once to its binding `output`. A real shader has generated code in place
// of this file. Addresses are in bytes, and are multiples of 16.

// The words of a result as memory holds it, repeated. A narrow one is filled up with zeros.
fn words_of(result: op_Output) -> vec4<u32> { return vec4(0u); }
fn load_vector(address: u32) -> vec4<u32> { return vec4(0u); }
fn store_vector(address: u32, words: vec4<u32>) {}
