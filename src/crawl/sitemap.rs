//! The addresses in a sitemap, in each form that its standard allows: XML, an RSS or Atom feed, or lines of text.

use std::io::Read;

use quick_xml::events::Event;

/// The limit that its standard sets.
pub const LARGEST_SITEMAP: usize = 50 << 20;

#[derive(Default)]
pub struct Sitemap {
    pub addresses: Vec<String>,
    /// Whether they are those of other sitemaps.
    pub is_index: bool,
}

fn unescaped(written: &str) -> String {
    let bare = written.trim().trim_start_matches("<![CDATA[").trim_end_matches("]]>").trim();
    quick_xml::escape::unescape(bare).map_or(bare.into(), Into::into)
}

impl Sitemap {
    pub fn read(bytes: &[u8]) -> Self {
        let mut unpacked = Vec::new();
        let _ = flate2::read::GzDecoder::new(bytes).take(LARGEST_SITEMAP as u64).read_to_end(&mut unpacked);
        let text = String::from_utf8_lossy(if unpacked.is_empty() { bytes } else { &unpacked });
        let text = text.trim_start_matches('\u{feff}').trim();
        if !text.starts_with('<') {
            return Self { addresses: text.lines().map(|line| line.trim().into()).collect(), is_index: false };
        }
        let (mut reader, mut sitemap, mut open) = (quick_xml::Reader::from_str(text), Self::default(), Vec::new());
        reader.config_mut().expand_empty_elements = true;
        while let Ok(event) = reader.read_event() {
            match event {
                Event::Start(tag) => match (open.last().map(String::as_str), tag.local_name().as_ref()) {
                    (Some("url" | "sitemap"), "loc") | (Some("item" | "entry"), "link") => {
                        let inner = reader.read_text(tag.name()).map(|text| text.to_string()).unwrap_or_default();
                        let href = tag.try_get_attribute("href").ok().flatten();
                        sitemap.addresses.push(unescaped(&href.map_or(inner, |href| href.value.to_string())));
                    }
                    (_, name) => {
                        sitemap.is_index |= name == "sitemapindex";
                        open.push(name.to_owned());
                    }
                },
                Event::End(_) => _ = open.pop(),
                Event::Eof => break,
                _ => {}
            }
        }
        sitemap
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_form_gives_its_pages_alone() {
        for text in [
            "<urlset><url><loc> http://a.test/?a&amp;b </loc><i:image><i:loc>http://a.test/i</i:loc></i:image></url></urlset>",
            "\u{feff}<s:urlset><s:url><s:loc><![CDATA[http://a.test/?a&b]]></s:loc></s:url></s:urlset>",
            "<rss><channel><link>http://a.test/</link><item><link>http://a.test/?a&amp;b</link></item></channel></rss>",
            "<feed><link href='http://a.test/'/><entry><link href='http://a.test/?a&amp;b'/></entry></feed>",
            "http://a.test/?a&b\r\n",
        ] {
            assert_eq!(super::Sitemap::read(text.as_bytes()).addresses, ["http://a.test/?a&b"], "{text}");
        }
    }
}
