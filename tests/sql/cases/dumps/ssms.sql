-- Written for this test, in the form of SQL Server Management Studio's Generate Scripts.
USE [master]
GO
CREATE DATABASE [Works] CONTAINMENT = NONE ON PRIMARY ( NAME = N'Works', FILENAME = N'C:\Data\' )
GO
USE [Works]
GO
GRANT CREATE TABLE TO [clerk] AS [dbo]
GO
CREATE TYPE [dbo].[Ids] AS TABLE([Id] [int] NULL)
GO
/****** Object:  Table [dbo].[Parts]    Script Date: 1/2/2027 ******/
SET ANSI_NULLS ON
GO
CREATE TABLE [dbo].[Parts](
	[PartID] [int] IDENTITY(1,1) NOT NULL,
	[Maker's Code] [nvarchar](max) NULL,
	[Size (mm, "net"] [decimal](9, 2) NULL,
	[a]]b; --c] [dbo].[Flag] NULL,
	[Größe]  AS ([PartID]*(2)) PERSISTED,
	[From] [datetime2](7) GENERATED ALWAYS AS ROW START NOT NULL,
 CONSTRAINT [PK_Parts] PRIMARY KEY CLUSTERED 
(
	[PartID] ASC
)WITH (PAD_INDEX = OFF, IGNORE_DUP_KEY = OFF) ON [PRIMARY],
	INDEX [IX] NONCLUSTERED ([Größe] ASC),
	PERIOD FOR SYSTEM_TIME ([From], [From])
) ON [PRIMARY] TEXTIMAGE_ON [PRIMARY]
GO
IF NOT EXISTS (SELECT * FROM sys.objects WHERE object_id = OBJECT_ID(N'[dbo].[Order Lines]'))
BEGIN
CREATE TABLE [dbo].[Order Lines]([PartID] [int] NOT NULL, [Qty] [int] NULL) ON [PRIMARY]
END
GO
CREATE   VIEW [dbo].[Heavy] WITH SCHEMABINDING
AS
SELECT TOP (100) PERCENT p.PartID, Twice = l.Qty * 2, [Maker's Code] AS [Maker] -- who's it by
FROM dbo.Parts AS p INNER JOIN dbo.[Order Lines] l WITH (NOLOCK) ON l.PartID = p.PartID
GO
IF NOT EXISTS (SELECT * FROM sys.views WHERE object_id = OBJECT_ID(N'[dbo].[Lines]'))
EXEC dbo.sp_executesql @statement = N'CREATE VIEW [dbo].[Lines] AS SELECT *, ''x'' AS Mark FROM [Order Lines]'
GO
CREATE SYNONYM [dbo].[OL] FOR [dbo].[Order Lines]
GO
INSERT [dbo].[Parts] ([PartID], [Maker's Code]) VALUES (1, N'create table no (a int)')
GO
CREATE UNIQUE NONCLUSTERED INDEX [UX] ON [dbo].[Parts]
(
	[Größe] ASC
)WITH (PAD_INDEX = OFF) ON [PRIMARY]
GO
CREATE UNIQUE NONCLUSTERED INDEX [Some] ON [dbo].[Parts] ([From] ASC) WHERE ([PartID]>(5))
GO
ALTER TABLE [dbo].[Order Lines] ADD  DEFAULT ((0)) FOR [Qty]
GO
ALTER TABLE [dbo].[Order Lines]  WITH CHECK ADD FOREIGN KEY([PartID])
REFERENCES [dbo].[Parts] ([PartID])
GO
-- Author: nobody's
CREATE PROCEDURE [dbo].[Load] AS
BEGIN
  SET NOCOUNT ON;
  CREATE TABLE #work (a int);
  CREATE TABLE dbo.Scratch (a int);
  ALTER TABLE dbo.Parts ADD Later int;
END
GO
EXEC sys.sp_addextendedproperty @name=N'MS_Description', @value=N'In grams'
GO
EXEC sys.sp_addextendedproperty @name=N'MS_Description', @value=N'Who''s it by' , @level0type=N'SCHEMA',@level0name=N'dbo', @level1type=N'TABLE',@level1name=N'Parts', @level2type=N'COLUMN',@level2name=N'Maker''s Code'
GO
EXEC sys.sp_addextendedproperty @name=N'MS_Description', @value=N'The key' , @level0type=N'SCHEMA',@level0name=N'dbo', @level1type=N'TABLE',@level1name=N'Parts', @level2type=N'CONSTRAINT',@level2name=N'PK_Parts'
GO
