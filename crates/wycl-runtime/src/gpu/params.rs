use std::fmt::Write;

/// A kernel's run-time parameters. The same calls give the WGSL struct and its bytes, so the two
/// cannot disagree.
#[derive(Clone, Debug)]
#[must_use]
pub struct Params {
    fields: Vec<(&'static str, Shape)>,
    pub(super) words: Vec<u32>,
    pub(super) grid: [u32; 2],
}

#[derive(Clone, Copy, Debug)]
enum Shape {
    Word,
    Vector,
    Vectors(usize),
}

impl Params {
    /// Parameters for `groups` workgroups, at most `max_groups` squared.
    pub fn new(groups: u64, max_groups: u32) -> Self {
        let height = groups.div_ceil(max_groups.into()).max(1);
        let grid = [groups.div_ceil(height) as u32, height as u32];
        let empty = Self { fields: Vec::with_capacity(16), words: Vec::with_capacity(128), grid };
        empty.word("groups", groups as u32).word("grid_width", grid[0]).word("zero", 0)
    }

    /// Adds a `u32`.
    pub fn word(mut self, name: &'static str, value: u32) -> Self {
        self.fields.push((name, Shape::Word));
        self.words.push(value);
        self
    }

    /// Adds a `vec4<u32>`.
    pub fn vector(self, name: &'static str, value: [u32; 4]) -> Self {
        self.aligned(name, Shape::Vector, &value)
    }

    /// Adds a `vec4<u32>` that holds the low and high words of two numbers.
    pub fn wide_pair(self, name: &'static str, first: u64, second: u64) -> Self {
        self.vector(
            name,
            [first as u32, (first >> 32) as u32, second as u32, (second >> 32) as u32],
        )
    }

    /// Adds an array of `vec4<u32>`.
    pub fn vectors(self, name: &'static str, values: &[[u32; 4]]) -> Self {
        self.aligned(name, Shape::Vectors(values.len()), values.as_flattened())
    }

    fn aligned(mut self, name: &'static str, shape: Shape, words: &[u32]) -> Self {
        self.fields.push((name, shape));
        self.words.resize(self.words.len().next_multiple_of(4), 0);
        self.words.extend(words);
        self
    }

    pub(crate) fn declaration(&self) -> String {
        let mut text = String::from("struct wycl_Params { ");
        for (name, shape) in &self.fields {
            let _ = match shape {
                Shape::Word => write!(text, "{name}: u32, "),
                Shape::Vector => write!(text, "{name}: vec4<u32>, "),
                Shape::Vectors(len) => write!(text, "{name}: array<vec4<u32>, {len}>, "),
            };
        }
        text + "}\n@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;\n"
    }
}
