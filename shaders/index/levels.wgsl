// The nodes of one level of a tree with `room` for so many keys. Above the leaves that is a few more than it needs.
fn nodes_at(height: u32, room: u32) -> u32 { return ((room / 5u) >> (2u * height)) + 1u; }
