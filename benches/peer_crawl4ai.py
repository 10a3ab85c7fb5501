"""Reads the addresses on standard input with crawl4ai. Usage: peer_crawl4ai.py CHROMIUM CONCURRENCY WAIT_FOR"""

import asyncio
import functools
import json
import sys
import time

from crawl4ai import AsyncWebCrawler, BrowserConfig, CacheMode, CrawlerRunConfig  # type: ignore[import-not-found]
from playwright.async_api import BrowserType

# It has no setting for the browser's path.
BrowserType.launch = functools.partialmethod(BrowserType.launch, executable_path=sys.argv[1])  # type: ignore[assignment]


async def main() -> None:
    urls, turns, started = json.load(sys.stdin), asyncio.Semaphore(int(sys.argv[2])), time.perf_counter()
    config = CrawlerRunConfig(cache_mode=CacheMode.BYPASS, verbose=False, wait_for=sys.argv[3] or None)
    async with AsyncWebCrawler(
        config=BrowserConfig(verbose=False, extra_args=["--disable-background-networking"])
    ) as crawler:

        async def read(url: str) -> int:
            async with turns:
                return len((await crawler.arun(url, config=config)).markdown or "")

        sizes = await asyncio.gather(*map(read, urls))
        print(json.dumps([time.perf_counter() - started, sizes]))


asyncio.run(main())
