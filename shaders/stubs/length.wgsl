// What a kernel can ask of a length on the device. A real shader has generated code in place of this
// file, with one read-only binding.

// The length, which is within its capacity.
fn device_length() -> u32 { return 0u; }
