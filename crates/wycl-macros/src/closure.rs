//! Expands `gpu!`.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, Pat, Path, Result, Type};

use crate::translator::{Capture, Mode, Translator, refuse};

/// The text of `tokens` with only the blanks that part words, so that no formatter or compiler changes it.
pub(crate) fn text_of(tokens: TokenStream) -> String {
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    tokens.into_iter().fold(String::new(), |text, token| {
        let next = match token {
            TokenTree::Group(group) => {
                let inner = text_of(group.stream());
                let inner = inner.trim_end_matches(',');
                match group.delimiter() {
                    Delimiter::Parenthesis => format!("({inner})"),
                    Delimiter::Brace => format!("{{{inner}}}"),
                    Delimiter::Bracket => format!("[{inner}]"),
                    Delimiter::None => inner.to_owned(),
                }
            }
            other => other.to_string(),
        };
        let blank = if text.ends_with(is_word) && next.starts_with(is_word) { " " } else { "" };
        text + blank + &next
    })
}

pub(crate) fn expand(root: &Path, mut closure: Expr) -> Result<TokenStream> {
    while let Expr::Group(group) = closure {
        closure = *group.expr;
    }
    let (text, span) = (text_of(closure.to_token_stream()), closure.span());
    let Expr::Closure(mut closure) = closure else {
        return refuse(closure, "`gpu!` takes a closure, such as `|x: f32| helper(x)`");
    };
    if closure.inputs.len() > 2 {
        return refuse(
            closure.inputs,
            "join several inputs with `zip`, and take them as one tuple, such as `(x, y): (f32, f32)`",
        );
    }
    let (mut translator, mut parameters, mut types) =
        (Translator::new(root, Mode::Closure), Vec::new(), Vec::new());
    for input in &mut closure.inputs {
        let Pat::Type(typed) = input else {
            return refuse(
                input,
                "a closure for a GPU needs the type of each parameter, as in `|x: f32|`",
            );
        };
        if let Type::Reference(_) = *typed.ty {
            return refuse(
                &typed.ty,
                "a closure for a GPU takes its element by value, so leave out the `&`",
            );
        }
        parameters.push(translator.parameter(&mut typed.pat, &typed.ty)?);
        types.push(typed.ty.clone());
    }
    let body = translator.body(&mut closure.body)?;
    let result = translator.slot(closure.body.span());
    let result_entry = translator.entry(quote_spanned!(result.span()=> __wycl::type_of(#result)));

    let (mut kept, mut seen, mut captures) = (Vec::new(), Vec::new(), Vec::new());
    for Capture { ident, outside, local, is_changed } in std::mem::take(&mut translator.captures) {
        let span = ident.span();
        let [own, entry] =
            ["kept", "entry"].map(|part| format_ident!("__wycl_{part}_{local}", span = span));
        let all = format_ident!("__wycl_captures");
        if is_changed {
            let span = outside.span();
            kept.push(quote_spanned!(span=> let (#own, #entry) = __wycl::capture_to_change(&mut #outside, &mut #all);));
            seen.push(quote_spanned!(span=> let mut #ident = #own.changed();));
        } else {
            kept.push(
                quote_spanned!(span=> let (#own, #entry) = __wycl::capture(&#outside, &mut #all);),
            );
            seen.push(quote_spanned!(span=> let #ident = #own.seen();));
        }
        let (name, entry) =
            (text_of(outside).replace("r#", ""), translator.entry(entry.into_token_stream()));
        captures.push(quote!((#name, #local, #entry)));
    }
    let (preamble, entries) =
        (translator.preamble(&parameters, result_entry, &body, span), translator.entries());
    let syn::ExprClosure { inputs, output, body, .. } = closure;
    Ok(quote! {{
        #[allow(unreachable_code, unused_parens, unused_braces, unused_imports, non_shorthand_field_patterns)]
        #[allow(clippy::all, clippy::pedantic, clippy::nursery)]
        let closure = {
            #preamble
            static __WYCL_SITE: __wycl::Site = __wycl::Site::new(&__WYCL_TREE, #text, &[#(#captures),*]);
            #[allow(unused_mut)]
            let mut __wycl_captures = __wycl::Captures::default();
            #(#kept)*
            let __wycl_host = move |#inputs| #output { #(#seen)* #body };
            let __wycl_host = ::std::sync::Arc::new(__wycl_host);
            __wycl::closure::<fn(#(#types),*) -> _>(__wycl_host, #result, &__WYCL_SITE, &#entries, __wycl_captures)
        };
        closure
    }})
}
