// What syn sees in a file. labeller.py describes the rows. Scopes start at the file, which cannot know its module.

use proc_macro2::{TokenStream, TokenTree};
use syn::{Attribute, Fields, Ident, ImplItem, Item, TraitItem, Type, UseTree, Visibility};

fn main() {
    for request in std::io::stdin().lines() {
        let text = std::fs::read_to_string(request.unwrap().split_once('\t').unwrap().1).unwrap();
        match syn::parse_file(&text) {
            Ok(file) => file.items.iter().for_each(|item| declare(item, "")),
            Err(_) => println!("error"),
        }
        println!("mentions\t{}\n", mentions(text.parse().unwrap_or_default()));
    }
}

fn mentions(tokens: TokenStream) -> String {
    let written = tokens.into_iter().map(|token| match token {
        TokenTree::Ident(name) => format!("{name}:{} ", name.span().start().line),
        TokenTree::Group(group) => mentions(group.stream()),
        _ => String::new(),
    });
    written.collect()
}

fn access(visibility: &Visibility) -> &'static str {
    match visibility {
        Visibility::Public(_) => "public",
        Visibility::Inherited => "private",
        _ => "limited",
    }
}

fn row(kind: &str, scope: &str, name: &Ident, visibility: &Visibility) {
    println!("{kind}\t{scope}\t{name}\t{}", access(visibility));
}

fn is_for_tests(attributes: &[Attribute]) -> bool {
    attributes.iter().any(|each| each.path.is_ident("cfg") && each.tokens.to_string() == "(test)")
}

fn last_name(written: &Type) -> Option<&Ident> {
    let Type::Path(path) = written else { return None };
    path.path.segments.last().map(|segment| &segment.ident)
}

fn declare(item: &Item, scope: &str) {
    match item {
        Item::Fn(it) if !is_for_tests(&it.attrs) => row("function", scope, &it.sig.ident, &it.vis),
        Item::Const(it) => row("function", scope, &it.ident, &it.vis),
        Item::Static(it) => row("function", scope, &it.ident, &it.vis),
        Item::Use(it) if access(&it.vis) != "private" => export(&it.tree, scope, &it.vis),
        Item::Mod(it) if !is_for_tests(&it.attrs) => {
            let items = it.content.iter().flat_map(|(_, items)| items);
            items.for_each(|item| declare(item, &format!("{scope}.{}", it.ident)));
        }
        Item::Type(it) => {
            row("type", scope, &it.ident, &it.vis);
            last_name(&it.ty).inspect(|target| println!("inherits\t{scope}.{}\t{target}", it.ident));
        }
        Item::Struct(it) => {
            row("type", scope, &it.ident, &it.vis);
            let Fields::Named(fields) = &it.fields else { return };
            for field in &fields.named {
                row("member", &format!("{scope}.{}", it.ident), field.ident.as_ref().unwrap(), &field.vis);
            }
        }
        Item::Enum(it) => {
            row("type", scope, &it.ident, &it.vis);
            for variant in &it.variants {
                row("member", &format!("{scope}.{}", it.ident), &variant.ident, &it.vis);
            }
        }
        Item::Trait(it) => {
            row("type", scope, &it.ident, &it.vis);
            for member in &it.items {
                let name = match member {
                    TraitItem::Method(method) => &method.sig.ident,
                    TraitItem::Const(constant) => &constant.ident,
                    TraitItem::Type(associated) => &associated.ident,
                    _ => continue,
                };
                row("member", &format!("{scope}.{}", it.ident), name, &it.vis);
            }
        }
        Item::Impl(it) if !is_for_tests(&it.attrs) => {
            let Some(owner) = last_name(&it.self_ty) else { return };
            for member in &it.items {
                let (name, visibility) = match member {
                    ImplItem::Method(method) if !is_for_tests(&method.attrs) => (&method.sig.ident, &method.vis),
                    ImplItem::Const(constant) => (&constant.ident, &constant.vis),
                    _ => continue,
                };
                match it.trait_ {
                    Some(_) => println!("borrowed\t{scope}.{owner}\t{name}\tpublic"),
                    None => row("member", &format!("{scope}.{owner}"), name, visibility),
                }
            }
        }
        _ => {}
    }
}

fn export(tree: &UseTree, scope: &str, visibility: &Visibility) {
    let (name, target) = match tree {
        UseTree::Path(path) => return export(&path.tree, scope, visibility),
        UseTree::Group(group) => return group.items.iter().for_each(|each| export(each, scope, visibility)),
        UseTree::Glob(_) => return,
        UseTree::Name(it) => (&it.ident, &it.ident),
        UseTree::Rename(it) => (&it.rename, &it.ident),
    };
    row("borrowed", scope, name, visibility);
    println!("inherits\t{scope}.{name}\t{target}");
}
