//! WGSL that is read once, however many calls repeat it.

use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::{Arc, LazyLock};

use super::faults::faults_in;
use super::lexer::{has_loops, mentions};
use crate::cache::{Cache, Key};
use crate::gpu::unique_id;

/// Several for each pipeline that a queue keeps. One that is forgotten only has its shaders compiled again.
const KNOWN_TEXTS: usize = 4096;
/// A byte that starts no text, and so all other keys.
const NO_TEXT: u8 = 0xff;

static KNOWN: LazyLock<Cache<Known>> = LazyLock::new(|| Cache::new(KNOWN_TEXTS, |_| false));

/// A piece of WGSL, and what a call needs to know of it. It hashes as a number, which no other text ever has.
#[derive(Clone)]
pub struct Text(Arc<Known>);

struct Known {
    wgsl: Box<str>,
    number: u64,
    faults: u32,
    has_loops: bool,
    mentions_index: bool,
}

impl Text {
    /// Finds `wgsl` among the latest texts, or else reads it.
    pub fn of(wgsl: &str) -> Self {
        let key = wgsl.as_bytes();
        KNOWN.get(key).map_or_else(|| Self::read(key, wgsl), Self)
    }

    /// The text that `write` gives, which is not called again for the same `key`. That starts with a name of its own, and
    /// covers all that the text depends on.
    pub fn written(key: impl Hash, write: impl Fn() -> String) -> Self {
        Self::written_for(Key::of((NO_TEXT, key)), &write)
    }

    fn written_for(key: Key, write: &dyn Fn() -> String) -> Self {
        KNOWN.get(&key.0).map_or_else(|| Self::read(&key.0, &write()), Self)
    }

    fn read(key: &[u8], wgsl: &str) -> Self {
        let (faults, has_loops) = (faults_in(wgsl), has_loops(wgsl));
        let (number, mentions_index) = (unique_id(), mentions(wgsl, "index"));
        Self(
            KNOWN.insert(
                key,
                Known { wgsl: wgsl.into(), number, faults, has_loops, mentions_index },
            ),
        )
    }

    /// A bit for each kind of fault that it reports.
    pub fn faults(&self) -> u32 {
        self.0.faults
    }

    /// Whether it has a loop.
    pub fn has_loops(&self) -> bool {
        self.0.has_loops
    }

    /// Whether it names `index`.
    pub fn mentions_index(&self) -> bool {
        self.0.mentions_index
    }
}

impl<S: AsRef<str> + ?Sized> From<&S> for Text {
    fn from(wgsl: &S) -> Self {
        Self::of(wgsl.as_ref())
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0.wgsl
    }
}

impl Hash for Text {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.number.hash(state);
    }
}

/// The [`Text`] of some WGSL that is the same at each call, and so is not even looked up again.
#[macro_export]
#[doc(hidden)]
macro_rules! static_text {
    ($wgsl:expr) => {{
        static TEXT: std::sync::OnceLock<$crate::internal::Text> = std::sync::OnceLock::new();
        TEXT.get_or_init(|| $crate::internal::Text::of(&$wgsl)).clone()
    }};
}

#[cfg(test)]
#[test]
fn only_equal_texts_hash_alike() {
    let key = |wgsl| Key::of(Text::of(wgsl)).0.clone();
    assert_eq!(key("x + 1"), key("x + 1"));
    assert_ne!(key("x + 1"), key("x + 2"));
    assert_eq!(&*Text::written("x + 1", || "x + 3".into()), "x + 3");
    let text = Text::of("loop { wycl_private_report_bad_index(x.index); }");
    assert!(text.has_loops() && text.faults().is_power_of_two() && !text.mentions_index());
}
