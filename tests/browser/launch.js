// Chromium, or Firefox if `TEST_BROWSER` says so. Neither calls home.

import { chromium, firefox } from "playwright-core";

export const isFirefox = process.env.TEST_BROWSER === "firefox";

export const launch = () =>
  isFirefox
    ? firefox.launch({
        // This channel drives an ordinary Firefox, by WebDriver BiDi. From 1.65, Playwright sends a command that Firefox 153 lacks.
        channel: "moz-firefox",
        executablePath: process.env.TEST_FIREFOX,
        firefoxUserPrefs: {
          "network.dns.disabled": true,
          "network.captive-portal-service.enabled": false,
          "network.connectivity-service.enabled": false,
          "datareporting.policy.dataSubmissionEnabled": false,
          "datareporting.healthreport.uploadEnabled": false,
          "toolkit.telemetry.enabled": false,
        },
      })
    : chromium.launch({
        executablePath: process.env.TEST_CHROMIUM,
        args: [
          "--disable-gpu",
          "--disable-quic",
          "--disable-background-networking",
          "--disable-component-update",
        ],
      });
