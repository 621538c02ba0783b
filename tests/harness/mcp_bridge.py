"""Runs in the SDK's own environment. It makes the calls that come on standard input, and prints what each gives."""

import asyncio
import json
import os
import sys

import httpx2
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client


def transport(target):
    if "command" in target:
        return StdioServerParameters(command=target["command"][0], args=target["command"][1:], env=dict(os.environ))
    client = httpx2.AsyncClient(headers={"Authorization": f"Bearer {target['token']}"}, trust_env=False, timeout=600)
    return streamable_http_client(target["url"], http_client=client)


async def main(target):
    async with Client(transport(target), mode=target["mode"], cache=None) as client:
        print(json.dumps({"version": client.protocol_version, "instructions": client.instructions}), flush=True)
        while line := await asyncio.to_thread(sys.stdin.readline):
            call = json.loads(line)
            try:
                result = await (client.call_tool(**call) if call else client.list_tools())
                print(result.model_dump_json(by_alias=True), flush=True)
            except MCPError as error:
                print(json.dumps({"refused": error.code, "message": error.message}), flush=True)


asyncio.run(main(json.loads(sys.argv[1])))
