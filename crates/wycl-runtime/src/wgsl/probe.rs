//! Makes a kernel end with `runtime/loop_probe.wgsl`, however its entry point returns.

use super::Shader;
use super::lexer::tokens;

impl Shader {
    /// The entry point comes after all of users' text, so no offset into that moves.
    pub(crate) fn end_with_loop_probe(&mut self) {
        let start = self.text.rfind("@compute").expect("a kernel has an entry point");
        let end = start + self.text[start..].find('{').expect("and that has a body");
        let header = self.text[start..end].to_owned();
        let (mut parameters, mut arguments) = (String::new(), String::new());
        let list = header.split_once("wycl_main").map_or("", |(_, list)| list.trim_end());
        for parameter in list[1..list.len() - 1].split(',') {
            // What follows its attribute.
            let declaration = parameter.rsplit(')').next().unwrap_or_default();
            if let Some(name) = tokens(declaration).first() {
                parameters += &format!("{declaration},");
                arguments += &format!("{},", name.text);
            }
        }
        self.text.replace_range(start..end, &format!("fn wycl_private_main({parameters})"));
        self.text +=
            &format!("{header}{{ wycl_private_main({arguments}); wycl_private_probe_loops(); }}\n");
        self.text += wycl_shaders::runtime::LOOP_PROBE;
    }
}
