# Recorded against the simulator in tests/support/github.py, not GitHub, on 2026-12-25.
interactions:
- request:
    body: null
    headers:
      Accept:
      - application/vnd.github+json
      X-GitHub-Api-Version:
      - '2022-11-28'
    method: GET
    uri: https://github.invalid/repos/ada/sync/contents/whos-listening/shared.json
  response:
    body:
      string: '{"type": "file", "path": "whos-listening/shared.json", "sha": "751b38c4f0443f21d2f404c3b5e7fe129bbf8321",
        "size": 32, "encoding": "base64", "content": "eyJlZGl0aW9uIjogMiwgIm5vdGUiOiAiY2Fmw6kifQo=\n"}'
    headers:
      Content-Type:
      - application/json; charset=utf-8
      Date:
      - Fri, 25 Dec 2026 03:25:21 GMT
      ETag:
      - W/"568d9d796f267df741f76cfccac1c3a9f934304959123ec8cd9c0e9715de1672"
      X-RateLimit-Remaining:
      - '4993'
      X-RateLimit-Reset:
      - '1798171200'
    status:
      code: 200
      message: OK
- request:
    body: null
    headers:
      Accept:
      - application/vnd.github+json
      If-None-Match:
      - W/"568d9d796f267df741f76cfccac1c3a9f934304959123ec8cd9c0e9715de1672"
      X-GitHub-Api-Version:
      - '2022-11-28'
    method: GET
    uri: https://github.invalid/repos/ada/sync/contents/whos-listening/shared.json
  response:
    body:
      string: ''
    headers:
      Content-Type:
      - application/json; charset=utf-8
      Date:
      - Fri, 25 Dec 2026 03:25:21 GMT
      ETag:
      - W/"568d9d796f267df741f76cfccac1c3a9f934304959123ec8cd9c0e9715de1672"
      X-RateLimit-Remaining:
      - '4993'
      X-RateLimit-Reset:
      - '1798171200'
    status:
      code: 304
      message: Not Modified
version: 1
