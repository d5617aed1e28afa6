//! `#[derive(Element)]` for wycl. Depend on the `wycl` crate, which re-exports it.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Member, Path, Result, parse_macro_input, parse_quote};

/// Lets buffers hold a struct, and declares a WGSL struct with the same name and fields.
///
/// Every field must be an element. The fields of a tuple struct are `_0`, `_1`… in WGSL. If you
/// import wycl under another name, say so with `#[wycl(crate = path)]`.
#[proc_macro_derive(Element, attributes(wycl))]
pub fn derive_element(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    expand(parse_macro_input!(input)).unwrap_or_else(Error::into_compile_error).into()
}

fn expand(mut input: DeriveInput) -> Result<TokenStream> {
    let wycl = crate_path(&input)?;
    let fields = match &input.data {
        Data::Struct(data) if !data.fields.is_empty() => &data.fields,
        _ => return Err(Error::new(input.ident.span(), "an element is a struct with fields")),
    };

    let (mut describe, mut write, mut read) = (Vec::new(), Vec::new(), Vec::new());
    let (mut members, mut push) = (Vec::new(), Vec::new());
    for (field, member) in fields.iter().zip(fields.members()) {
        let (name, ty) = (shader_name(&member)?, &field.ty);
        // The field's span makes the compiler point at a type that is no element.
        let element = quote_spanned!(ty.span()=> <#ty as #wycl::Element>);
        let offset = quote!(::core::mem::offset_of!(Self, #member));
        describe.push(quote! {
            #wycl::__derive::Field {
                name: #name,
                offset: #offset as u32,
                element: #element::element_type(),
            }
        });
        write.push(quote!(#element::write_bytes(&self.#member, &mut bytes[#offset..]);));
        read.push(quote!(#member: #element::read_bytes(&bytes[#offset..])));
        let value = quote_spanned!(ty.span()=> <#ty as #wycl::__derive::Value>);
        members.push(quote!((#name, #offset, #value::value_type())));
        push.push(quote!(#value::push_scalars(&self.#member, bits);));
    }

    for parameter in input.generics.type_params_mut() {
        parameter.bounds.push(parse_quote!(#wycl::Element));
    }
    let (parameters, arguments, bounds) = input.generics.split_for_impl();
    let (ident, name) = (&input.ident, input.ident.unraw().to_string());
    Ok(quote! {
        impl #parameters #wycl::__derive::Sealed for #ident #arguments #bounds {}

        impl #parameters #wycl::__derive::Value for #ident #arguments #bounds {
            type Form = #wycl::__derive::Owned;

            fn value_type() -> #wycl::__derive::ValueType {
                let size = ::core::mem::size_of::<Self>();
                #wycl::__derive::ValueType::structure(#name, size, ::std::vec![#(#members),*])
            }

            fn push_scalars(&self, bits: &mut ::std::vec::Vec<u64>) {
                #(#push)*
            }
        }

        impl #parameters #wycl::Element for #ident #arguments #bounds {
            fn element_type() -> #wycl::__derive::ElementType {
                let size = ::core::mem::size_of::<Self>();
                #wycl::__derive::ElementType::structure(#name, size, ::std::vec![#(#describe),*])
            }

            fn write_bytes(&self, bytes: &mut [u8]) {
                #(#write)*
            }

            fn read_bytes(bytes: &[u8]) -> Self {
                Self { #(#read),* }
            }

            fn as_bytes(values: &[Self]) -> ::core::option::Option<&[u8]> {
                use #wycl::__derive::{NotPod as _, ViaPod as _};
                (&#wycl::__derive::PodProbe::<Self>(::core::marker::PhantomData)).bytes_of(values)
            }
        }
    })
}

/// Where the runtime is found. Refuses `repr(packed)` on the way through the attributes.
fn crate_path(input: &DeriveInput) -> Result<Path> {
    let mut path = parse_quote!(::wycl);
    for attribute in &input.attrs {
        if attribute.path().is_ident("wycl") {
            attribute.parse_nested_meta(|meta| {
                if !meta.path.is_ident("crate") {
                    return Err(meta.error("expected `crate = path`"));
                }
                path = meta.value()?.parse()?;
                Ok(())
            })?;
        } else if attribute.path().is_ident("repr")
            && attribute.meta.require_list()?.tokens.to_string().contains("packed")
        {
            return Err(Error::new_spanned(attribute, "shaders cannot read misaligned fields"));
        }
    }
    Ok(path)
}

fn shader_name(member: &Member) -> Result<String> {
    let name = match member {
        Member::Named(ident) => ident.unraw().to_string(),
        Member::Unnamed(index) => format!("_{}", index.index),
    };
    if wycl_shaders::is_reserved(&name) {
        return Err(Error::new(member.span(), format!("WGSL reserves `{name}`: rename the field")));
    }
    Ok(name)
}

#[cfg(test)]
mod tests {
    #[test]
    fn refusals_name_their_cause() {
        for (item, cause) in [
            ("enum Side { Left }", "a struct with fields"),
            ("struct Nothing;", "a struct with fields"),
            ("#[repr(C, packed(2))] struct Tight(u8, u32);", "misaligned"),
            ("struct Edge { target: u32 }", "WGSL reserves `target`"),
            ("#[wycl(krate = gpu)] struct One(u32);", "expected `crate = path`"),
        ] {
            let error = super::expand(syn::parse_str(item).unwrap()).unwrap_err().to_string();
            assert!(error.contains(cause), "{item}: {error}");
        }
    }
}
