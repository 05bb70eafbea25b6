-- Schemas and writes of the kinds that migrations and ORMs send.
CREATE TABLE IF NOT EXISTS "User" (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), email varchar(255) NOT NULL,
  tags text[] NOT NULL DEFAULT '{}', profile jsonb DEFAULT '{}'::jsonb, born date, photo bytea, score real DEFAULT 0.1,
  "createdAt" timestamp(3) NOT NULL DEFAULT CURRENT_TIMESTAMP, lowered text GENERATED ALWAYS AS (lower(email)) STORED)
CREATE UNIQUE INDEX IF NOT EXISTS "User_lowered_key" ON "User" USING btree (lowered)
SELECT email, tags, profile, born, photo, score, lowered, "createdAt" <= now() + '1 second' FROM "User"
SELECT tag, count(*) FROM "User", unnest(tags) tag GROUP BY tag
INSERT INTO "User" (email, born, photo) VALUES ('A@x', '2000-02-29', '\x00ff'), ('b@x', NULL, '')
INSERT INTO "User" (email) VALUES ('a@X')
INSERT INTO "User" AS u (email, tags) VALUES ('a@X', ARRAY['p', 'q']) ON CONFLICT (lowered)
  DO UPDATE SET tags = u.tags || excluded.tags, email = excluded.email RETURNING email, tags
UPDATE "User" SET profile = jsonb_set(profile, '{a}', '[1, 2.50]') || '{"b": null}', tags = array_append(tags, 'q')
UPDATE "User" SET born = born + interval '1 year', score = score * 3 WHERE profile @> '{"b": null}' RETURNING born, score
INSERT INTO "User" (email, score) SELECT * FROM unnest('{c,d}'::text[], '{1.5,2}'::numeric[])
INSERT INTO "User" (email, born) SELECT 'e', '2020-01-01'
INSERT INTO "User" (email, born) SELECT 'f', NULL UNION ALL SELECT 'g', NULL
INSERT INTO "User" (email, born) VALUES ('f', 1)
DELETE FROM "User" WHERE lowered = ANY ('{c,e}') RETURNING email
ALTER TABLE "User" ALTER COLUMN email SET DATA TYPE text
ALTER TABLE "User" ADD COLUMN token uuid NOT NULL DEFAULT gen_random_uuid() UNIQUE
ALTER TABLE "User" ALTER profile TYPE json, ALTER "createdAt" TYPE timestamptz(0) USING '2020-01-01'
ALTER TABLE "User" ALTER tags DROP DEFAULT, ALTER tags TYPE varchar(5)[]
ALTER TABLE "User" RENAME email TO address
UPDATE "User" SET address = upper(address) || '!' RETURNING lowered

-- The form that pg_dump writes.
CREATE TABLE public.posts (id integer NOT NULL, parent integer, rank integer)
CREATE SEQUENCE public.posts_id_seq AS integer START WITH 1 INCREMENT BY 1 NO MINVALUE NO MAXVALUE CACHE 1
ALTER SEQUENCE public.posts_id_seq OWNED BY public.posts.id
ALTER TABLE ONLY public.posts ALTER COLUMN id SET DEFAULT nextval('public.posts_id_seq'::regclass)
SELECT * FROM posts ORDER BY rank DESC, id LIMIT 3
SELECT p.id, (SELECT count(*) FROM posts c WHERE c.parent = p.id) FROM posts p
COPY public.posts (id, parent, rank) FROM stdin
  2	1	5
  1	\N	9
  3	2	1
  \.
SELECT pg_catalog.setval('public.posts_id_seq', 3, true)
ALTER TABLE ONLY public.posts ADD CONSTRAINT posts_pkey PRIMARY KEY (id)
CREATE INDEX posts_rank ON public.posts USING btree (rank DESC, id)
ALTER TABLE ONLY public.posts ADD CONSTRAINT posts_parent FOREIGN KEY (parent) REFERENCES public.posts(id) ON DELETE SET NULL
INSERT INTO posts (parent, rank) SELECT id, rank + 1 FROM posts ORDER BY id RETURNING *
UPDATE posts SET rank = r.n FROM (SELECT id, row_number() OVER (ORDER BY rank, id) AS n FROM posts) r WHERE r.id = posts.id
UPDATE posts SET rank = -rank WHERE rank > 2
WITH RECURSIVE under AS (SELECT 2 AS id UNION SELECT p.id FROM posts p JOIN under u ON p.parent = u.id)
  DELETE FROM posts WHERE id IN (SELECT id FROM under) RETURNING id
UPDATE posts p SET rank = q.rank FROM posts q WHERE q.id = p.parent OR q.parent = p.id RETURNING p.id, p.rank
DELETE FROM posts WHERE id = 1
INSERT INTO posts (rank) SELECT i % 1000 FROM generate_series(1, 3000) i; DELETE FROM posts WHERE rank BETWEEN 2 AND 997
DELETE FROM posts WHERE rank > 900 AND id % 2 = 0
DROP TABLE posts
SELECT nextval('posts_id_seq')
