fn load(index: u32) -> Item { return load_at(address(index)); }
