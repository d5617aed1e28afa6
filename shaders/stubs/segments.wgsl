// How many of all segments count. A real shader has generated code in place of this file, which may read a length on the device.

fn segment_count() -> u32 { return 0u; }
