export function seeded(seed) {
  return (below) => (seed = (seed * 48271) % 2147483647) % below;
}
