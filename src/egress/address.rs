//! Which IP addresses belong to the public internet.

use std::net::{IpAddr, Ipv4Addr};
use std::sync::LazyLock;

use ipnet::IpNet;

static NOT_PUBLIC: LazyLock<Vec<(IpNet, &str)>> = LazyLock::new(|| {
    [
        ("169.254.169.254/32", "metadata"),
        ("168.63.129.16/32", "metadata"),
        ("100.100.100.200/32", "metadata"),
        ("fd00:ec2::254/128", "metadata"),
        ("127.0.0.0/8", "loopback"),
        ("::1/128", "loopback"),
        ("169.254.0.0/16", "link-local"),
        ("fe80::/10", "link-local"),
        ("10.0.0.0/8", "private"),
        ("100.64.0.0/10", "private"),
        ("172.16.0.0/12", "private"),
        ("192.168.0.0/16", "private"),
        ("fc00::/7", "private"),
        ("0.0.0.0/8", "reserved"),
        ("192.0.0.0/24", "reserved"),
        ("192.0.2.0/24", "reserved"),
        ("192.88.99.0/24", "reserved"),
        ("198.18.0.0/15", "reserved"),
        ("198.51.100.0/24", "reserved"),
        ("203.0.113.0/24", "reserved"),
        ("224.0.0.0/3", "reserved"),
        ("2001::/23", "reserved"),
        ("2001:db8::/32", "reserved"),
        ("3fff::/20", "reserved"),
        // All of IPv6 outside 2000::/3.
        ("::/3", "reserved"),
        ("4000::/2", "reserved"),
        ("8000::/1", "reserved"),
    ]
    .map(|(range, class)| (range.parse().expect("the table holds ranges"), class))
    .to_vec()
});

/// The IPv4 address that an IPv6 one stands for (mapped, NAT64 or 6to4), or the address itself.
pub fn unwrapped(address: IpAddr) -> IpAddr {
    let IpAddr::V6(v6) = address else { return address };
    let v4 = |high: u16, low: u16| Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)).into();
    match v6.segments() {
        [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => v4(high, low),
        _ => address.to_canonical(),
    }
}

/// What kind of address this is, unless it is public.
pub fn restricted_class(address: IpAddr) -> Option<&'static str> {
    let address = unwrapped(address);
    NOT_PUBLIC.iter().find(|(range, _)| range.contains(&address)).map(|(_, class)| *class)
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::StdRng};

    use super::*;

    #[test]
    fn classes() {
        for (address, class) in [
            ("169.254.169.254", Some("metadata")),
            ("::ffff:169.254.169.254", Some("metadata")),
            ("168.63.129.16", Some("metadata")),
            ("fd00:ec2::254", Some("metadata")),
            ("127.8.9.1", Some("loopback")),
            ("::1", Some("loopback")),
            ("64:ff9b::7f00:1", Some("loopback")),
            ("2002:a00:1::", Some("private")),
            ("172.31.255.255", Some("private")),
            ("100.64.0.1", Some("private")),
            ("fe80::1", Some("link-local")),
            ("0.0.0.0", Some("reserved")),
            ("::", Some("reserved")),
            ("::7f00:1", Some("reserved")),
            ("255.255.255.255", Some("reserved")),
            ("ff02::1", Some("reserved")),
            ("172.32.0.0", None),
            ("93.184.216.34", None),
            ("2606:4700::1111", None),
        ] {
            assert_eq!(restricted_class(address.parse().unwrap()), class, "{address}");
        }
    }

    #[test]
    fn wrapping_an_address_in_ipv6_keeps_its_class() {
        let mut random = StdRng::seed_from_u64(1);
        for _ in 0..20_000 {
            let bits: u32 = random.random();
            let (v4, wide) = (Ipv4Addr::from(bits), u128::from(bits));
            let class = restricted_class(v4.into());
            assert!(
                class.is_some() || !(v4.is_private() || v4.is_loopback() || v4.is_link_local() || v4.is_multicast())
            );
            for wrapped in [0xffff << 32 | wide, 0x64_ff9b << 96 | wide, 0x2002 << 112 | wide << 80] {
                assert_eq!(restricted_class(std::net::Ipv6Addr::from(wrapped).into()), class, "{v4}");
            }
        }
    }
}
