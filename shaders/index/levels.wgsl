// The nodes of one level of a tree with `room` for so many keys. That is a few more than it needs, and takes no division.
fn nodes_at(height: u32, room: u32) -> u32 { return ((room / 4u) >> (2u * height)) + 1u; }
