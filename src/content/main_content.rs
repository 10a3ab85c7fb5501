//! Telling a page's content from the site around it, by boosted trees over each block's measurements.
//!
//! No measurement depends on a language or a class name. `benches/content_training.py` makes the trees, from the
//! development split of WCXB by Murrough Foley (CC BY 4.0).

use std::collections::{HashMap, HashSet};
use std::io::BufRead;
use std::sync::LazyLock;

use serde::Deserialize;

use super::blocks::{Counts, Outline};

/// The hidden subcommand that runs `print_features`.
pub const FEATURES_SUBCOMMAND: &str = "content-features";
const TAGS: [&str; 21] = [
    "h1",
    "h2",
    "h3",
    "h4",
    "p",
    "li",
    "table",
    "pre",
    "blockquote",
    "div",
    "main",
    "article",
    "section",
    "nav",
    "aside",
    "header",
    "footer",
    "form",
    "figure",
    "dialog",
    "ul",
];
/// In blocks.
const LONGEST_FIGURE: usize = 4;
const LEVELS: usize = 6;
/// A page with less than this has nothing around its content that could be told from it.
const SMALLEST_PAGE: f32 = 600.0;

/// A split is a feature, a threshold and its two branches. A leaf is only its value.
#[derive(Deserialize)]
#[serde(untagged)]
enum Tree {
    Leaf(f32),
    Split(Box<(usize, f32, Tree, Tree)>),
}

static TREES: LazyLock<Vec<Tree>> =
    LazyLock::new(|| serde_json::from_str(include_str!("main_content.json")).expect("the trees are JSON"));

/// The chance that a block is content.
fn predict(features: &[f32]) -> f32 {
    let value = |mut tree: &Tree| loop {
        match tree {
            Tree::Leaf(value) => return *value,
            Tree::Split(split) => tree = if features[split.0] <= split.1 { &split.2 } else { &split.3 },
        }
    };
    1.0 / (1.0 + (-TREES.iter().map(value).sum::<f32>()).exp())
}

fn share(part: f32, whole: f32) -> f32 {
    part / whole.max(1.0)
}

fn words_in(text: &str) -> HashSet<String> {
    text.split(|sign: char| !sign.is_alphanumeric())
        .filter(|word| word.len() > 3)
        .take(400)
        .map(str::to_lowercase)
        .collect()
}

/// A block's ancestors, without those that only wrap another.
fn containers(outline: &Outline, block: usize) -> Vec<usize> {
    let mut found: Vec<usize> =
        outline.ancestors(outline.blocks[block].node).filter(|node| outline.nodes[*node].blocks.len() > 1).collect();
    found.dedup_by_key(|node| outline.nodes[*node].blocks.len());
    found
}

/// The nearest containers, and then the widest that has less than half of the page.
fn levels(outline: &Outline, block: usize) -> [usize; LEVELS] {
    let all = containers(outline, block);
    let is_part = |node: &&usize| outline.nodes[**node].counts.letters * 2.0 < outline.nodes[0].counts.letters;
    let mut levels = std::array::from_fn(|level| all.get(level).copied().unwrap_or(0));
    levels[LEVELS - 1] = all.iter().rfind(is_part).copied().unwrap_or(outline.blocks[block].node);
    levels
}

fn running(values: impl Iterator<Item = f32>) -> Vec<f32> {
    std::iter::once(0.0).chain(values.scan(0.0, |sum, value| Some(*sum + value).inspect(|next| *sum = *next))).collect()
}

fn features(outline: &Outline, title: &str) -> Vec<Vec<f32>> {
    let Outline { nodes, blocks } = outline;
    let (page, count) = (nodes[0].counts, blocks.len());
    let [letters, prose, linked] = [|own: &Counts| own.letters, |own: &Counts| own.prose, |own: &Counts| own.linked]
        .map(|part: fn(&Counts) -> f32| running(blocks.iter().map(|block| part(&block.counts))));
    let kind = |node: usize| TAGS.iter().position(|tag| *tag == nodes[node].tag).map_or(-1.0, |at| at as f32);
    let heading = blocks.iter().position(|block| outline.ancestors(block.node).any(|node| nodes[node].tag == "h1"));
    let (title, words) = (words_in(title), blocks.iter().map(|block| words_in(&block.text)).collect::<Vec<_>>());
    let (mut repeats, mut paths, mut spread, mut twins) =
        (HashMap::new(), HashMap::new(), HashMap::new(), HashMap::new());
    let path_of = |node| outline.ancestors(node).map(|node| nodes[node].tag).collect::<Vec<_>>();
    let build_of = |node: usize| {
        (nodes[node].parent, nodes[node].children.iter().take(4).map(|child| nodes[*child].tag).collect::<Vec<_>>())
    };
    for (block, words) in blocks.iter().zip(&words) {
        *repeats.entry(block.text.trim()).or_insert(0.0) += 1.0;
        *paths.entry(path_of(block.node)).or_insert_with(Counts::default) += block.counts;
        words.iter().for_each(|word| *spread.entry(word).or_insert(0.0) += block.counts.prose.min(1.0));
    }
    (0..nodes.len())
        .filter(|node| nodes[*node].blocks.len() > 1)
        .for_each(|node| *twins.entry(build_of(node)).or_insert(0.0) += 1.0);
    let twins: Vec<f32> = (0..nodes.len()).map(|node| twins.get(&build_of(node)).copied().unwrap_or(0.0)).collect();
    // The node whose own paragraphs have the most prose is the body of an article.
    let mut own_prose = vec![0.0; nodes.len()];
    (0..count).for_each(|at| own_prose[levels(outline, at)[0]] += blocks[at].counts.prose);
    let body = (0..nodes.len()).max_by(|one, other| f32::total_cmp(&own_prose[*one], &own_prose[*other])).unwrap_or(0);
    let has = |tag: &str| nodes.iter().filter(|node| node.tag == tag).count() as f32;
    let of_page = [
        page.letters,
        count as f32,
        share(page.prose, page.letters),
        share(page.linked, page.letters),
        page.currencies,
        has("main"),
        has("article"),
        share(own_prose[body], page.prose),
        own_prose[body],
    ];
    let (mut seen, mut last_heading) = (HashSet::new(), None);
    let row = |(at, block): (usize, &super::blocks::Block)| {
        let (own, text, chain) = (block.counts, block.text.trim(), outline.ancestors(block.node).collect::<Vec<_>>());
        let mut row = vec![
            own.letters,
            own.links,
            own.stops,
            own.commas,
            own.currencies,
            own.images,
            kind(block.node),
            chain.len() as f32,
        ];
        row.extend(
            [own.linked, own.in_buttons, own.digits, own.capitals, own.stops].map(|part| share(part, own.letters)),
        );
        row.extend(
            [
                text.ends_with(['.', '。', '!']),
                text.ends_with(['?', '？']),
                text.ends_with(['…']) || text.ends_with("..."),
                text.contains('©'),
                !seen.insert(text.to_owned()),
            ]
            .map(f32::from),
        );
        row.extend([repeats[text], share(words[at].intersection(&title).count() as f32, title.len() as f32)]);
        let echoed = words[at].iter().filter(|word| spread[word] > own.prose.min(1.0)).count();
        row.extend([
            share(echoed as f32, words[at].len() as f32),
            share(letters[at], page.letters),
            share(prose[at], page.prose),
            share(at as f32, count as f32),
        ]);
        row.extend(heading.map_or([-1e6; 3], |first| {
            [at as f32 - first as f32, letters[at] - letters[first], linked[at] - linked[first]]
        }));
        let around = |inner: Option<usize>| {
            inner.and_then(|inner| chain.iter().find(|node| nodes[**node].blocks.contains(&inner)))
        };
        row.extend(
            [heading, Some(nodes[body].blocks.start)]
                .map(|inner| around(inner).map_or(-1.0, |node| share(nodes[*node].counts.letters, page.letters))),
        );
        row.extend([
            f32::from(chain.contains(&body)),
            letters[at] - letters[nodes[body].blocks.end],
            letters[at] - letters[nodes[body].blocks.start],
        ]);
        let inside = |tag: &&str| {
            chain
                .iter()
                .find(|node| nodes[**node].tag == *tag)
                .map_or(-1.0, |node| share(nodes[*node].counts.letters, page.letters))
        };
        row.extend(TAGS[5..].iter().filter(|tag| **tag != "div").map(inside));
        let like = paths[&path_of(block.node)];
        row.extend([
            like.blocks,
            share(like.letters, page.letters),
            share(like.prose, page.prose),
            share(like.linked, like.letters),
            share(like.letters, like.blocks),
        ]);
        for node in levels(outline, at) {
            let (all, inner) = (nodes[node].counts, &nodes[node].blocks);
            row.extend([
                all.letters,
                all.blocks,
                twins[node],
                kind(node),
                share(all.letters, page.letters),
                share(all.prose, page.prose),
                share(all.prose, all.letters),
                share(all.linked, all.letters),
            ]);
            row.extend([
                share(all.images, all.blocks),
                share(all.in_buttons, all.letters),
                share(all.digits, all.letters),
                share(all.currencies, all.blocks),
                share(letters[at] - letters[inner.start], all.letters),
            ]);
        }
        for near in
            [at.wrapping_sub(2), at.wrapping_sub(1), at + 1, at + 2].into_iter().chain([last_heading.unwrap_or(count)])
        {
            row.extend(blocks.get(near).map_or([-1.0; 3], |near| {
                [near.counts.letters, share(near.counts.linked, near.counts.letters), kind(near.node)]
            }));
        }
        for (from, to) in [(at.saturating_sub(8), at), (at + 1, count.min(at + 9))] {
            row.extend([prose[to] - prose[from], share(linked[to] - linked[from], letters[to] - letters[from])]);
        }
        if nodes[block.node].tag.len() == 2 && nodes[block.node].tag.starts_with('h') {
            last_heading = Some(at);
        }
        row.extend(of_page);
        row
    };
    blocks.iter().enumerate().map(row).collect()
}

/// The chance above which keeping a block raises the page's expected F1.
fn threshold(outline: &Outline, chances: &[f32]) -> f32 {
    let mut blocks: Vec<(f32, f32)> =
        chances.iter().zip(&outline.blocks).map(|(chance, block)| (*chance, block.counts.letters)).collect();
    blocks.sort_by(|one, other| other.0.total_cmp(&one.0));
    let (wanted, mut found, mut taken) = (blocks.iter().map(|(chance, size)| chance * size).sum::<f32>(), 0.0, 0.0);
    let scores = blocks.iter().map(|(chance, size)| {
        (found, taken) = (found + chance * size, taken + size);
        (found / (taken + wanted), *chance)
    });
    scores.max_by(|one, other| one.0.total_cmp(&other.0)).map_or(0.0, |(_, chance)| chance)
}

/// The HTML without what is around its main content.
pub fn main_content(html: &str, title: &str) -> String {
    let outline = &Outline::of(html);
    let is_within =
        |node: usize, tags: &[&str]| outline.ancestors(node).any(|node| tags.contains(&outline.nodes[node].tag));
    let mut kept: Vec<bool> = if outline.nodes[0].counts.letters < SMALLEST_PAGE {
        let is_menu = |at: usize| {
            let around = outline.nodes[levels(outline, at)[0]].counts;
            let own = outline.blocks[at].counts;
            own.links > 2.0 && own.linked == own.letters
                || around.links > 2.0 && around.linked == around.letters && around.letters < 15.0 * around.links
        };
        let is_around = |node| {
            is_within(node, &["nav"])
                || is_within(node, &["footer", "aside"]) && !is_within(node, &["article", "main", "li"])
        };
        (0..outline.blocks.len()).map(|at| !is_around(outline.blocks[at].node) && !is_menu(at)).collect()
    } else {
        let chances: Vec<f32> = features(outline, title).iter().map(|row| predict(row)).collect();
        let least = threshold(outline, &chances);
        chances.iter().map(|chance| *chance >= least).collect()
    };
    // Code and tables have little prose, but amid the content they belong to it, with their captions.
    let places: Vec<usize> = (0..kept.len()).filter(|at| kept[*at]).collect();
    for gap in places.windows(2).map(|pair| pair[0] + 1..pair[1]).filter(|gap| gap.len() <= LONGEST_FIGURE) {
        if gap.clone().any(|at| {
            is_within(outline.blocks[at].node, &["pre"]) || outline.nodes[outline.blocks[at].node].tag == "table"
        }) {
            kept[gap].fill(true);
        }
    }
    // The page's title belongs to its content, and a card is nothing without its name and price.
    let title =
        outline.blocks.iter().position(|block| outline.nodes[block.node].tag == "h1" && block.counts.linked == 0.0);
    title.into_iter().for_each(|title| kept[title] = true);
    for node in outline
        .nodes
        .iter()
        .filter(|node| node.tag == "header" && outline.nodes[node.parent].counts.letters < 1500.0 && node.parent > 0)
    {
        if kept[outline.nodes[node.parent].blocks.clone()].contains(&true) && !html[node.bytes.clone()].contains("<nav")
        {
            kept[node.blocks.clone()].fill(true);
        }
    }
    let sums = running(kept.iter().map(|kept| f32::from(*kept)));
    let has_kept = |blocks: &std::ops::Range<usize>| sums[blocks.end] > sums[blocks.start];
    // A picture goes with the text around it.
    let is_dropped = |node: &&super::blocks::Node| {
        !has_kept(&if node.blocks.is_empty() {
            node.blocks.start.saturating_sub(1)..kept.len().min(node.blocks.end + 1)
        } else {
            node.blocks.clone()
        })
    };
    let runs = outline.blocks.iter().zip(&kept).filter(|(_, kept)| !**kept).map(|(block, _)| block.bytes.clone());
    let mut cuts: Vec<_> =
        outline.nodes[1..].iter().filter(is_dropped).map(|node| node.bytes.clone()).chain(runs).collect();
    cuts.sort_by_key(|cut| cut.start);
    let (mut content, mut end) = (String::new(), 0);
    for cut in cuts {
        content += html.get(end..cut.start).unwrap_or_default();
        // A link may begin in a block that is dropped, and end in one that is kept.
        content.extend((cut.start >= end && html[cut.clone()].ends_with("</a>")).then_some("</a>"));
        end = end.max(cut.end);
    }
    content + &html[end..]
}

/// For training: each line of input is `[html, title]`, and each of output the blocks' texts, sizes and features.
pub fn print_features() -> anyhow::Result<()> {
    for line in std::io::stdin().lock().lines() {
        let (html, title): (String, String) = serde_json::from_str(&line?)?;
        let outline = Outline::of(&html);
        let rows = features(&outline, &title);
        let blocks: Vec<_> = outline.blocks.iter().map(|block| (&block.text, block.counts.letters)).collect();
        println!("{}", serde_json::to_string(&(blocks, rows))?);
    }
    Ok(())
}
