// Where `top/collect.wgsl` lists entries. A real shader has two bindings in place of this file.

var<private> collected_keys: array<u32, 1>;
var<private> collected_tags: array<u32, 1>;
