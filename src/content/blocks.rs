//! The page's clean HTML as a tree whose leaves are blocks of text. That HTML is our own, so each tag is closed.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::markdown::RECORD_MARK;

/// What some text has, in characters where it is a length.
#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub letters: f32,
    pub linked: f32,
    pub in_buttons: f32,
    pub links: f32,
    pub stops: f32,
    pub commas: f32,
    pub digits: f32,
    pub capitals: f32,
    pub currencies: f32,
    pub images: f32,
    pub blocks: f32,
    /// The letters of blocks that are long and no links.
    pub prose: f32,
}

impl std::ops::AddAssign for Counts {
    fn add_assign(&mut self, more: Self) {
        macro_rules! add { ($($field:ident)*) => { $(self.$field += more.$field;)* } }
        add!(letters linked in_buttons links stops commas digits capitals currencies images blocks prose);
    }
}

#[derive(Default)]
pub struct Node<'a> {
    pub tag: &'a str,
    pub bytes: Range<usize>,
    pub parent: usize,
    pub children: Vec<usize>,
    pub counts: Counts,
    /// The blocks that are in it.
    pub blocks: Range<usize>,
}

pub struct Block {
    pub node: usize,
    pub bytes: Range<usize>,
    pub text: String,
    pub counts: Counts,
}

pub struct Outline<'a> {
    /// Each is after its parent. The first is the page.
    pub nodes: Vec<Node<'a>>,
    pub blocks: Vec<Block>,
}

fn count(text: &str, is_linked: bool, is_button: bool, counts: &mut Counts) {
    for sign in text.chars().filter(|sign| !sign.is_whitespace()) {
        // A sign of Chinese or Japanese says as much as several letters.
        let weight = if ('\u{2e80}'..'\u{d7b0}').contains(&sign) { 2.5 } else { 1.0 };
        counts.letters += weight;
        counts.linked += if is_linked { weight } else { 0.0 };
        counts.in_buttons += if is_button { weight } else { 0.0 };
        counts.stops += f32::from(".!?。।؟".contains(sign));
        counts.commas += f32::from(",、，،".contains(sign));
        counts.digits += f32::from(sign.is_numeric());
        counts.capitals += f32::from(sign.is_uppercase());
        counts.currencies += f32::from("$€£¥₹".contains(sign));
    }
}

impl<'a> Outline<'a> {
    pub fn of(html: &'a str) -> Self {
        static TOKEN: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"<[^>]*>|&#\d+;|[^<&]+").unwrap());
        let mut outline = Self { nodes: vec![Node { bytes: 0..html.len(), ..Node::default() }], blocks: Vec::new() };
        let mut run = Block { node: 0, bytes: 0..0, text: String::new(), counts: Counts::default() };
        // How many of these are open. A table or a block of code is kept or dropped whole.
        let (mut links, mut buttons, mut wholes) = (0, 0, 0);
        for token in TOKEN.find_iter(html) {
            let Some(tag) = token.as_str().strip_prefix('<') else {
                let text = if token.as_str().starts_with('&') { "&" } else { token.as_str() };
                run.text += text;
                count(text, links > 0, buttons > 0, &mut run.counts);
                continue;
            };
            let (step, name) = tag.strip_prefix('/').map_or((1, tag), |name| (-1, name));
            let name = name.split([' ', '>']).next().unwrap_or_default();
            let was_whole = wholes > 0;
            match name {
                "a" => (links, run.counts.links) = (links + step, run.counts.links + f32::from(step > 0)),
                "button" => buttons += step,
                "img" => run.counts.images += 1.0,
                "table" | "pre" => wholes += step,
                _ => {}
            }
            if matches!(name, "a" | "button" | "img" | "br" | "hr" | "b" | "i" | "em" | "strong" | "code" | "span")
                || was_whole && wholes > 0
            {
                run.text.extend((was_whole || name == "br").then_some(' '));
                continue;
            }
            let open = outline.end_run(&mut run, token.start());
            run.bytes.start = token.end();
            if step > 0 {
                (run.node, outline.nodes[open].blocks.end) = (outline.nodes.len(), outline.blocks.len());
                outline.nodes[open].children.push(run.node);
                let blocks = outline.blocks.len()..outline.blocks.len();
                outline.nodes.push(Node {
                    tag: name,
                    bytes: token.start()..html.len(),
                    parent: open,
                    blocks,
                    ..Node::default()
                });
            } else if open > 0 {
                let Node { bytes, blocks, parent, counts, .. } = &mut outline.nodes[open];
                (bytes.end, blocks.end, run.node) = (token.end(), outline.blocks.len(), *parent);
                let counts = *counts;
                outline.nodes[run.node].counts += counts;
            }
        }
        outline.end_run(&mut run, html.len());
        outline.nodes[0].blocks.end = outline.blocks.len();
        outline
    }

    /// Returns the node that the run was in.
    fn end_run(&mut self, run: &mut Block, end: usize) -> usize {
        let (node, text, mut counts) = (run.node, std::mem::take(&mut run.text), std::mem::take(&mut run.counts));
        if counts.letters > 0.0 && !text.chars().eq([RECORD_MARK]) {
            let plain = counts.letters - counts.linked;
            (counts.blocks, counts.prose) = (1.0, if plain > 70.0 { plain } else { 0.0 });
            self.blocks.push(Block { node, bytes: run.bytes.start..end, text, counts });
        }
        self.nodes[node].counts += counts;
        node
    }

    pub fn ancestors(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |node| (*node > 0).then(|| self.nodes[*node].parent))
    }
}
