//! A panic does not end the invocation, since an early return is slow and nests on some adapters. It is noted in two
//! private variables, with no branch. Each loop ends at that, and it is reported as the closure returns.

use std::fmt::Display;

use wycl_runtime::internal::{Shader, VOTE, panic_number};

use super::{Lowering, Value};

/// Starts a line that is left out if nothing can panic.
const ONLY_IF_NEEDED: &str = "@panics ";
const OPERATOR_PANIC: &str = "wycl_private_operator_panic";
/// A loop with barriers asks so rarely whether to stop, since that takes more of them.
const TRIPS_PER_VOTE: u32 = 256;

impl Lowering {
    /// Panics for that `cause`, unless `holds`.
    pub(super) fn check(&mut self, holds: &Value, cause: &'static str) {
        if holds.known == Some(1) {
            return;
        }
        let (prefix, number) = (self.prefix, panic_number(self.at.0, self.at.1, cause));
        if self.last_check != Some((self.effects, number)) {
            self.emit(format_args!("{prefix}_approach({number}u);"));
        }
        self.emit(format_args!("{prefix}_check({});", holds.text));
        (self.can_panic, self.last_check) = (true, Some((self.effects, number)));
    }

    /// In the closure of a group algorithm, the statement that tells the kernel of a panic.
    pub(super) fn handing_on_panic(&self) -> String {
        let (flag, prefix) = (self.has_panicked(), self.prefix);
        format!("if {flag} {{ {OPERATOR_PANIC} = vec2(1u, {prefix}_place); }} ")
    }

    /// Makes any such panic the kernel's own.
    pub(super) fn take_over_panic(&mut self) {
        let prefix = self.prefix;
        self.emit(format_args!(
            "{prefix}_approach({OPERATOR_PANIC}.y);\n{prefix}_check({OPERATOR_PANIC}.x == 0u);"
        ));
        self.can_panic = true;
    }

    /// Whether this invocation has panicked.
    pub(super) fn has_panicked(&self) -> String {
        format!("{}_has_panicked", self.prefix)
    }

    /// Emits `statement`, which does not run after a panic.
    pub(super) fn emit_unless_panicked(&mut self, statement: impl Display) {
        let test = self.has_panicked();
        self.emit(format_args!("{ONLY_IF_NEEDED}if !{test} {{\n{statement}\n{ONLY_IF_NEEDED}}}"));
    }

    fn stop(&self) -> String {
        format!("{ONLY_IF_NEEDED}if {} {{ break; }}", self.has_panicked())
    }

    /// Ends the present loop after a panic. It must be that loop's first statement.
    pub(super) fn stop_on_panic(&mut self) {
        self.emit(self.stop());
    }

    /// If the loop whose statements begin at `start` has such an end, makes the whole workgroup take that together.
    pub(super) fn stop_together(&mut self, start: usize) {
        let (stop, test) = (self.stop(), self.has_panicked());
        if self.body.text[start..].starts_with(&stop) {
            let (trips, [cast, has_any], leave) =
                (self.name(), VOTE.map(Shader::in_kernel), self.returning(None));
            // From a start that it knows, FXC would try to unroll the loop.
            self.body.hoisted += &format!("{ONLY_IF_NEEDED}var {trips} = wycl_private_zero();\n");
            let vote = format!(
                "{ONLY_IF_NEEDED}{trips} += 1u; \
                 if {trips} % {TRIPS_PER_VOTE}u == 0u {{ {cast}(local_linear_id, {test}); if {has_any}() {{ {leave} }} }}"
            );
            self.body.text.replace_range(start..start + stop.len(), &vote);
        }
    }

    /// What checks need to be declared, and the statement that reports a panic.
    pub(super) fn panic_support(&self) -> [String; 2] {
        let (prefix, flag) = (self.prefix, self.has_panicked());
        let support = [
            // The number of a place stays once there has been a panic.
            format!(
                "var<private> {flag}: bool;\nvar<private> {prefix}_place: u32;\n\
                 fn {prefix}_approach(number: u32) {{ {prefix}_place = select(number, {prefix}_place, {flag}); }}\n\
                 fn {prefix}_check(holds: bool) {{ {flag} = select(true, {flag}, holds); }}\n"
            ),
            format!("if {flag} {{ wycl_private_report_panic({prefix}_place); {flag} = false; }} "),
        ];
        if self.can_panic { support } else { Default::default() }
    }

    /// `text` as it is once it is known whether anything can panic.
    pub(super) fn settle_panics(&self, text: &str) -> String {
        let kept =
            text.split_inclusive('\n').filter_map(|line| match line.strip_prefix(ONLY_IF_NEEDED) {
                Some(rest) => Some(rest).filter(|_| self.can_panic),
                None => Some(line),
            });
        kept.collect()
    }
}
