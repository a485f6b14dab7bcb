console.error("the console is not built yet");
