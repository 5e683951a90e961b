- id: wl-sync-verify
  name: Verify Who's Listening sync files
  description: Lists every fault in a sync file. A sealed file needs its verify key in WHOS_LISTENING_SYNC_KEY.
  entry: wl-sync verify
  language: python
  files: (^|/)whos-listening/[^/]+\.json$
