import process from "node:process";
import express from "express";

const app = express();

app.use(express.json());
app.use(express.static("public"));

app.get("/health", (request, response) => {
  response.json({ status: "ok" });
});

app.get("/api/hello", (request, response) => {
  response.json({ message: "Hello from Express" });
});

app.listen(process.env.PORT ?? 3000, (error) => {
  if (error) throw error;
});
