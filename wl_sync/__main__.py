from wl_sync.cli import main

raise SystemExit(main())
