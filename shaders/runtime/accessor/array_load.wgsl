fn load(index: u32) -> Item { return items[index]; }
