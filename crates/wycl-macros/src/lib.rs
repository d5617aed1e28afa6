//! The macros that take Rust to the GPU. Depend on the `wycl` crate, which re-exports them.
//!
//! A macro sees no types. So it keeps the code as a tree, beside a copy in which the expressions that matter pass
//! through a function that ties their type to a *slot*. rustc checks that copy and so infers each slot's type. The slots
//! then become *entries*, which the tree refers to by number: a type, a constant, or the function that a call means.

mod calls;
mod closure;
mod expressions;
mod flow;
mod folds;
mod formulas;
mod functions;
mod hiding;
mod patterns;
mod translator;
mod types;

use proc_macro::TokenStream;
use syn::parse::{ParseStream, Parser};
use syn::{Error, Item, Path, Result, Token, parse_quote};

/// Makes a closure that runs on the GPU, for a map, a condition, a step of an operator or a kernel.
///
/// Each parameter needs its type. The closure may capture values, and sources to index or a kernel's accessors. If you import wycl under
/// another name, start with `crate = path,`.
#[proc_macro]
pub fn gpu(input: TokenStream) -> TokenStream {
    let expand = |input: ParseStream<'_>| {
        let (root, closure) = (root(input)?, input.parse()?);
        input.parse::<Option<Token![,]>>()?;
        closure::expand(&root, closure)
    };
    expand.parse(input).unwrap_or_else(Error::into_compile_error).into()
}

/// Lets closures on the GPU use a function, the functions of an `impl`, a struct, or an enum without fields. The item
/// stays ordinary Rust for the host.
///
/// On a type, write it above any `derive`. If you import wycl under another name, write `#[device(crate = path)]`.
#[proc_macro_attribute]
pub fn device(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let added = root.parse(arguments).and_then(|root| match syn::parse(item.clone()) {
        Ok(Item::Fn(function)) => Ok(functions::expand_function(&root, function)),
        Ok(Item::Impl(block)) => Ok(functions::expand_impl(&root, block)),
        Ok(Item::Struct(item)) => types::expand(&root, item.into()),
        Ok(Item::Enum(item)) => types::expand(&root, item.into()),
        Ok(other) => Err(Error::new_spanned(
            other,
            "`device` goes on a function, an `impl`, a struct or an enum",
        )),
        // rustc reports that.
        Err(_) => Ok(Default::default()),
    });
    [item, added.unwrap_or_else(Error::into_compile_error).into()].into_iter().collect()
}

/// Defines built-in methods for wycl's lowering, in Rust without types.
#[doc(hidden)]
#[proc_macro]
pub fn formulas(input: TokenStream) -> TokenStream {
    formulas::expand.parse(input).unwrap_or_else(Error::into_compile_error).into()
}

/// The module that expansions use, after any `crate = path`.
fn root(input: ParseStream<'_>) -> Result<Path> {
    let mut wycl: Path = parse_quote!(::wycl);
    if input.parse::<Option<Token![crate]>>()?.is_some() {
        input.parse::<Token![=]>()?;
        wycl = input.parse()?;
        input.parse::<Option<Token![,]>>()?;
    }
    Ok(parse_quote!(#wycl::__device))
}
