// The memory behind an atomic accessor. A real shader has a binding or workgroup memory in place of this file.

alias Word = u32;

var<workgroup> words: array<atomic<Word>, 1>;
// The first element's address, the bytes from one element to the next, and the length.
fn placement() -> vec3<u32> { return vec3(0u); }
