version: v2
lint:
  use: [STANDARD, COMMENT_MESSAGE, COMMENT_RPC, COMMENT_SERVICE]
  except:
    # Both services carry Extract, so that the host can pass a file on as it came.
    - RPC_REQUEST_RESPONSE_UNIQUE
breaking:
  use: [FILE]
