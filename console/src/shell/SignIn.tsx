import { Alert, Button, Center, Code, Divider, Paper, PasswordInput, Stack, Text, Title } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import type { Session } from "../api/actions";
import { post } from "../api/http";
import { setSession, useRead } from "../api/queries";
import { useParameter } from "../ui/links";
import { Failure } from "../ui/states";
import logo from "./logo.svg";
import { leaveForProvider, PROVIDER_FAILURES } from "./provider";

/** It stands in for the page that was asked for, so a shared link opens once its reader has signed in. */
export function SignIn() {
  useDocumentTitle("Sign in · tarn");
  const methods = useRead("session/methods").data;
  const [link] = useParameter("link");
  const [outcome] = useParameter("oidc");
  const failure = PROVIDER_FAILURES.get(outcome ?? "");
  const [token, setToken] = useState("");
  const signIn = useMutation({
    mutationFn: () => post<Session>("session", { token: token.trim() }),
    onSuccess: setSession,
    gcTime: 0,
  });
  return (
    <Center component="main" mih="100dvh" p="md">
      <Paper
        component="form"
        p="xl"
        w={420}
        shadow="sm"
        onSubmit={(event) => {
          event.preventDefault();
          signIn.mutate();
        }}
      >
        <Stack>
          <img src={logo} width={44} height={44} alt="" />
          <Title order={1}>Sign in to tarn</Title>
          {link === "spent" && (
            <Alert color="yellow">
              That link works only once, and has been used. The server has printed a new one.
            </Alert>
          )}
          {failure && <Alert color="yellow">{failure}</Alert>}
          {methods?.oidc_redirect && (
            <>
              <Button onClick={leaveForProvider}>Continue with your identity provider</Button>
              <Divider label="or" />
            </>
          )}
          <PasswordInput
            label={methods?.oidc ? "Secret or token" : "Secret"}
            description={
              methods?.oidc
                ? "A credential's secret, or your identity provider's token"
                : "The secret of your credential"
            }
            autoComplete="current-password"
            autoFocus
            value={token}
            onChange={(event) => setToken(event.target.value)}
          />
          {signIn.error && <Failure title="You are not signed in" error={signIn.error} />}
          <Button
            type="submit"
            variant={methods?.oidc_redirect ? "default" : "filled"}
            loading={signIn.isPending}
            disabled={!token.trim()}
          >
            Sign in
          </Button>
          <Text size="xs" c="dimmed" lh={1.7}>
            {methods?.local_link && (
              <>
                On this machine, open the one-time link that <Code>tarn serve</Code> printed.{" "}
              </>
            )}
            The lake's operator makes a secret with <Code className="one-line">tarn credential create</Code>.
          </Text>
        </Stack>
      </Paper>
    </Center>
  );
}
