//! The templates that a thread or the command line offers, each with what belongs to it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::bundle::{Bundle, CONFIG, base_name, references};
use super::issue::{Block, BlockKind};
use crate::bicep::has_extension;
use crate::case::BICEP;
use crate::error::Result;
use crate::files;
use crate::regex::regex;

/// A template that may become the case, or one of its variants.
#[derive(Clone, Debug)]
pub(super) struct Candidate {
    /// Where it comes from, for messages.
    pub(super) origin: String,
    /// The number of the post that has it, if it comes from the thread.
    pub(super) post: Option<usize>,
    pub(super) bundle: Bundle,
    /// Its parameters, as JSON or as Bicep.
    pub(super) parameters: Option<Block>,
    /// The errors and the what-if results that belong to it.
    pub(super) reports: Vec<Block>,
    /// The Bicep file on disk, as long as the bundle says the same.
    pub(super) source: Option<PathBuf>,
}

impl Candidate {
    /// A template on disk, with its modules and its `bicepconfig.json`.
    pub(super) fn from_file(path: &Path) -> Result<Candidate> {
        let bundle = if has_extension(path, "bicep") {
            let main =
                dunce::canonicalize(path).map_err(|error| files::cannot("read", path, &error))?;
            let config =
                main.ancestors().map(|folder| folder.join(CONFIG)).find(|file| file.is_file());
            let config = config.map(|file| files::read_text(&file)).transpose()?;
            Bundle::bicep(&main, files::read_text(path)?, config, &mut |from, path| {
                let Ok(file) = dunce::canonicalize(from.with_file_name(path)) else {
                    return Ok(None);
                };
                let content = match has_extension(&file, "bicep") {
                    true => files::read_text(&file)?.into_bytes(),
                    false => files::read_bytes(&file)?,
                };
                Ok(Some((file, content)))
            })?
        } else {
            Bundle::json(files::read_template(path)?.document.text().into())
        };
        let origin = path.display().to_string();
        let source = has_extension(path, "bicep").then(|| path.into());
        Ok(Candidate { origin, post: None, bundle, parameters: None, reports: Vec::new(), source })
    }

    /// The thread's templates, in order. A block that another names is a module, and no candidate.
    pub(super) fn from_thread(blocks: &[Block]) -> Result<Vec<Candidate>> {
        let deploys = regex!(r"(?m)^\s*(resource|module|output)\s");
        // A report may be about nothing but a parameter.
        let any_deploys = blocks.iter().any(|it| {
            // JSON that Bicep made is only what the source beside it compiled to.
            it.kind == BlockKind::Template && !it.text.contains("\"_generator\"")
                || it.kind == BlockKind::Bicep && deploys.is_match(&it.text)
        });
        let is_main = |text: &str| {
            deploys.is_match(text)
                || !any_deploys && regex!(r"(?m)^\s*(param|var)\s").is_match(text)
        };
        let (mut found, mut modules) = (Vec::new(), BTreeSet::new());
        for (index, block) in blocks.iter().enumerate() {
            let bundle = match block.kind {
                BlockKind::Template => Bundle::json(block.text.clone()),
                BlockKind::Bicep if is_main(&block.text) => {
                    with_modules(blocks, index, &mut modules)?
                }
                _ => continue,
            };
            let (origin, post) = (block.place(), Some(block.post));
            found.push((
                index,
                Candidate {
                    origin,
                    post,
                    bundle,
                    parameters: None,
                    reports: Vec::new(),
                    source: None,
                },
            ));
        }
        // Where each block was taken for another's module, the first is the likeliest to be none.
        if found.iter().all(|(index, _)| modules.contains(index)) {
            modules.pop_first();
        }
        found.retain(|(index, _)| !modules.contains(index));

        for (index, block) in blocks.iter().enumerate() {
            // What a post quotes belongs to the template before it, or else to the one after.
            let in_post = |at: &usize| found[*at].1.post == Some(block.post);
            let before = (0..found.len()).rfind(|at| in_post(at) && found[*at].0 < index);
            let owner = before.or((0..found.len()).find(in_post));
            match (&block.kind, owner) {
                (BlockKind::Errors(_) | BlockKind::Changes(_), Some(owner)) => {
                    found[owner].1.reports.push(block.clone())
                }
                (BlockKind::Parameters | BlockKind::BicepParameters, _) => {
                    if let Some((_, candidate)) = found.get_mut(owner.unwrap_or(0)) {
                        candidate.parameters.get_or_insert_with(|| block.clone());
                    }
                }
                _ => {}
            }
        }
        let mut candidates: Vec<Candidate> = Vec::new();
        for (_, candidate) in found {
            // A reply often quotes what it answers.
            let text = |candidate: &Candidate| {
                candidate.parameters.as_ref().map(|block| block.text.clone())
            };
            let repeats = |seen: &Candidate| {
                seen.bundle == candidate.bundle
                    && (text(&candidate).is_none() || text(seen) == text(&candidate))
            };
            if !candidates.iter().any(repeats) {
                candidates.push(candidate);
            }
        }
        Ok(candidates)
    }

    pub(super) fn is_bicep(&self) -> bool {
        self.bundle.texts.contains_key(BICEP)
    }
}

/// The Bicep block `main` with the blocks that it names, which are added to `modules`.
fn with_modules(blocks: &[Block], main: usize, modules: &mut BTreeSet<usize>) -> Result<Bundle> {
    let post = blocks[main].post;
    let mut nearest_first: Vec<usize> = (0..blocks.len()).filter(|&index| index != main).collect();
    nearest_first.sort_by_key(|&index| (blocks[index].post.abs_diff(post), index < main));
    let config = nearest_first
        .iter()
        .map(|&index| &blocks[index])
        .find(|block| block.kind == BlockKind::BicepConfig);

    let named = |block: &Block, name: &str| {
        block.name.as_ref().is_some_and(|own| own.eq_ignore_ascii_case(name))
    };
    let wanted = references(&blocks[main].text);
    let mut taken: Vec<(String, usize)> = Vec::new();
    let mut open = |_: &Path, path: &str| {
        let name = base_name(path);
        // People seldom name their blocks, and then they paste modules in the order of their use.
        let unnamed = |&index: &usize| {
            let block = &blocks[index];
            block.kind == BlockKind::Bicep
                && block.post == post
                && has_extension(Path::new(name), "bicep")
                && !taken.iter().any(|(_, other)| *other == index)
                && !wanted.iter().any(|path| named(block, base_name(path)))
                && !references(&block.text)
                    .iter()
                    .any(|it| *it == path || named(&blocks[main], base_name(it)))
        };
        let known = taken.iter().find(|(other, _)| other == path).map(|(_, index)| *index);
        let by_name = || {
            let is_file = |block: &Block| {
                named(block, name)
                    && !block.text.is_empty()
                    && !references(&block.text).contains(&path)
            };
            nearest_first.iter().copied().find(|&index| is_file(&blocks[index]))
        };
        let found = known.or_else(by_name).or_else(|| nearest_first.iter().copied().find(unnamed));
        Ok(found.map(|index| {
            taken.push((path.into(), index));
            modules.insert(index);
            (PathBuf::from(index.to_string()).join(name), blocks[index].text.clone().into_bytes())
        }))
    };
    Bundle::bicep(
        Path::new(""),
        blocks[main].text.clone(),
        config.map(|block| block.text.clone()),
        &mut open,
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scaffold::issue::{Issue, reported};

    fn candidates(issue: &str) -> Vec<Candidate> {
        Candidate::from_thread(&Issue::parse(issue).unwrap().blocks()).unwrap()
    }

    #[test]
    fn a_module_is_found_by_name_or_by_order() {
        let [main] = &candidates(
            "b.bicep:\n```\noutput b int = 2\n```\n\
             ```\nmodule a '../x/a.bicep' = {}\nmodule b './b.bicep' = {}\n```\n```\noutput a int = 1\n```",
        )[..] else {
            panic!("modules are no candidates")
        };
        assert_eq!(
            main.bundle.texts["template.bicep"],
            "module a 'a.bicep' = {}\nmodule b 'b.bicep' = {}\n"
        );
        assert_eq!(main.bundle.texts["a.bicep"], "output a int = 1\n");
        assert_eq!(main.bundle.texts["b.bicep"], "output b int = 2\n");
    }

    #[test]
    fn a_caller_is_not_the_module_that_its_own_module_lacks() {
        let found = candidates(
            "```\nmodule a 'a.bicep' = {}\n```\na.bicep\n```\nmodule b 'b.bicep' = {}\n```",
        );
        assert_eq!(
            Vec::from_iter(found.iter().map(|it| it.bundle.sources())),
            [["a.bicep", "template.bicep"]]
        );
    }

    #[test]
    fn parameters_alone_are_a_template_if_nothing_else_is() {
        assert_eq!(candidates("```\nparam a string?\n```").len(), 1);
        assert_eq!(candidates("```\nparam a string?\n```\n```\noutput b int = 1\n```").len(), 1);
    }

    #[test]
    fn no_path_of_a_stranger_leads_out_of_the_folder() {
        let plain =
            &candidates("```\noutput a string = loadTextContent('../../notes.txt')\n```")[0].bundle;
        assert_eq!(
            plain.texts["template.bicep"],
            "output a string = loadTextContent('notes.txt')\n"
        );
        assert!(!plain.loads_by_expression());
        let computed =
            &candidates("```\nvar p = '../x'\noutput a string = loadTextContent(p)\n```")[0].bundle;
        assert!(computed.loads_by_expression());
    }

    #[test]
    fn errors_and_parameters_go_to_the_template_before_them() {
        let found = candidates(
            "Code=First; Message=a\n```\noutput a int = 1\n```\n```\noutput b int = 1\n```\n\
             ```\n{\"p\": {\"value\": 1}}\n```\nCode=Second; Message=b\n```\noutput a int = 1\n```",
        );
        let summary = |found: &Candidate| {
            (
                reported(&found.reports).errors[0].pattern()["code"].clone(),
                found.parameters.is_some(),
            )
        };
        assert_eq!(
            found.iter().map(summary).collect::<Vec<_>>(),
            [("First".into(), false), ("Second".into(), true)]
        );
    }
}
