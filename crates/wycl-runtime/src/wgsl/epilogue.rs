//! Makes a kernel end with some statements, however its entry point returns.

use super::Shader;
use super::lexer::tokens;

impl Shader {
    pub(crate) fn end_with_loop_probe(&mut self) {
        self.epilogue += "wycl_private_probe_loops(); ";
        self.text += wycl_shaders::runtime::LOOP_PROBE;
    }

    /// The entry point comes after all of users' text, so no offset into that moves.
    pub(crate) fn append_epilogue(&mut self) {
        if self.epilogue.is_empty() {
            return;
        }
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
        self.text += &format!("{header}{{ wycl_private_main({arguments}); {}}}\n", self.epilogue);
    }
}
