//! Refuses modules that import each other in a circle, at every level of `src/`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use regex_lite::Regex;

/// A module or an item, as its path below the crate's root.
type Name = Vec<String>;

/// The code of every module below a folder, without comments.
fn read_modules(folder: &Path, parent: &[String], modules: &mut BTreeMap<Name, String>) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let stem = path.file_stem().unwrap().to_str().unwrap();
        let mut name = parent.to_vec();
        name.extend((stem != "mod" && stem != "lib").then(|| stem.into()));
        if path.is_dir() {
            read_modules(&path, &name, modules);
        } else {
            let text = fs::read_to_string(&path).unwrap();
            modules.insert(name, text.lines().filter_map(|it| it.split("//").next()).collect());
        }
    }
}

/// The paths that follow `start` in a module's code, with `a::{b, c}` expanded.
fn paths(module: &Name, code: &str, start: &str) -> Vec<Name> {
    let pattern = Regex::new(&format!(r"{start}((?:\w+::)+)(?:\{{([^;]*)\}};|(\w+))")).unwrap();
    let mut found = Vec::new();
    for path in pattern.captures_iter(code) {
        for last in path.get(2).or(path.get(3)).unwrap().as_str().split(',') {
            let mut name = module.clone();
            for part in path[1].split_terminator("::").chain(last.trim().split("::")) {
                match part {
                    "crate" => name.clear(),
                    "super" => drop(name.pop()),
                    _ => name.push(part.into()),
                }
            }
            found.push(name);
        }
    }
    found
}

/// The imports between siblings that lie on a circle. A file may use what its folder's `mod.rs`
/// declares, but a name that `mod.rs` re-exports counts as coming from the file that declares it.
fn circles(modules: &BTreeMap<Name, String>) -> Vec<String> {
    let mut exported = BTreeMap::new();
    for (module, code) in modules {
        for item in paths(module, code, "pub use ") {
            exported.insert([&module[..], &item[item.len() - 1..]].concat(), item);
        }
    }
    let mut imports = BTreeSet::new();
    for (module, code) in modules {
        for item in paths(module, code, r"\b") {
            let item = exported.get(&item).unwrap_or(&item);
            let depth = module.iter().zip(item).position(|(from, to)| from != to);
            if let Some(depth) = depth.filter(|&depth| modules.contains_key(&item[..=depth])) {
                imports.insert((module[..=depth].join("::"), item[..=depth].join("::")));
            }
        }
    }
    // An import cannot be on a circle if nothing leads to it, or nothing leads on from it.
    loop {
        let before = imports.clone();
        imports.retain(|(from, to)| {
            before.iter().any(|it| it.1 == *from) && before.iter().any(|it| it.0 == *to)
        });
        if imports == before {
            return imports.iter().map(|(from, to)| format!("{from} imports {to}")).collect();
        }
    }
}

#[test]
fn no_modules_import_each_other_in_a_circle() {
    let mut modules = BTreeMap::new();
    read_modules(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), &[], &mut modules);
    assert_eq!(circles(&modules), [""; 0]);

    let mut add = |module: [&str; 2], code| {
        modules.get_mut(&module.map(String::from)[..]).unwrap().push_str(code);
        circles(&modules)
    };
    let within_a_folder = add(["metrics", "atomics"], " use super::{METERED, Histogram};");
    assert!(within_a_folder.contains(&"metrics::atomics imports metrics::histogram".into()));
    let between_folders = add(["data", "schema"], " use crate::cluster::Cluster;");
    assert!(between_folders.contains(&"data imports cluster".into()));
}
