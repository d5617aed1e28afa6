// What a copy of vectors reads. A real shader has a binding in place of this file, unless it is a fill.

@group(0) @binding(3) var<storage, read> source: array<vec4<u32>>;
